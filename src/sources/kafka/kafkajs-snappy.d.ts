declare module 'kafkajs-snappy' {
  export default function codec(): { decompress(bytes: Buffer): Promise<Buffer> };
}
