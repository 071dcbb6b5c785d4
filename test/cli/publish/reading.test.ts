import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Progress } from '../../../src/cli/progress.ts';
import { checkFile } from '../../../src/cli/publish/check-file.ts';
import { Spool } from '../../../src/cli/publish/spool.ts';
import { deal } from '../../rules/formula/deal.ts';

const seed = 20270102;

async function check(content, { name = 'stdin', chunk = 65_536, ...options } = {}) {
  const buffer = Buffer.from(content);
  const chunks = Array.from({ length: Math.ceil(buffer.length / chunk) }, (_, index) =>
    buffer.subarray(index * chunk, (index + 1) * chunk),
  );
  const spool = await Spool.open();
  try {
    const input = { name, bytes: Readable.from(chunks), savedAt: 0 };
    const file = await checkFile(input, deal, { encoding: 'utf-8', ignore: [], ...options }, spool, () => {});
    const ready = (await Readable.from(file.events()).toArray()).flat();
    return { ...file, events: ready.map(({ json }) => JSON.parse(json)), lines: ready.map(({ line }) => line) };
  } finally {
    await spool.close();
  }
}

const CLEAN = 'Id,Name,Amount,CloseDate,IsWon\n1,"Café, ""€""\n}",1234.5,2027-03-01,true\n2,B,,,false\n';
const RECORDS = [
  { Id: 1, Name: 'Café, "€"\n}', Amount: 1234.5, CloseDate: '2027-03-01', IsWon: true },
  { Id: '2', Name: 'B', Amount: null, CloseDate: '', IsWon: false },
];

it('reads a clean CSV file', async () => {
  const { events, lines } = await check(CLEAN);
  const [{ Id, ...fields }] = RECORDS;
  expect(events[0]).toEqual({ eventId: expect.any(String), change: 'upsert', id: String(Id), fields });
  expect(lines).toEqual([2, 4]);
});

it.each([
  [
    'Excel\'s "CSV UTF-8"',
    '\ufeffId,Name,Amount,CloseDate,IsWon,\r\n1,"Café, ""€""\n}",1234.50,2027-03-01,TRUE,\r\n2,B,,,FALSE,\r\n,,,,,\r\n',
  ],
  [
    'Data Loader',
    '"ID","AMOUNT","NAME","CLOSEDATE","ISWON","STATUS"\n"1","1.2345E3","Café, ""€""\n}","2027-03-01","1","Item Created"\n"2","","B","","no",""',
    { ignore: ['Status'] },
  ],
  [
    'a German Excel',
    'sep=;\r\nId;Name;Amount;CloseDate;IsWon\r\n1;"Café, ""€""\n}";1.234,5;01.03.2027;true\r\n2;B;;;false',
    { decimal: 'comma', dates: 'dmy' },
  ],
  [
    'an American Excel',
    Buffer.from(
      'Id,Name,Amount,CloseDate,IsWon\r\n1,"Caf\xe9, ""\x80""\n}","1,234.50",3/1/2027,true\r\n2,B,,,false',
      'latin1',
    ),
    { encoding: 'windows-1252', decimal: 'point', dates: 'mdy' },
  ],
  [
    '"Unicode Text"',
    Buffer.from(
      '\ufeffId\tName\tAmount\tCloseDate\tIsWon\r\n1\t"Café, ""€""\n}"\t1234.5\t2027-03-01\ttrue\r\n2\tB\t\t\tfalse\r\n',
      'utf16le',
    ),
    { encoding: 'utf-16' },
  ],
  [
    'a typist',
    '\nId, Name, Amount, CloseDate, IsWon\n\n1, "Café, ""€""\n}", 1234.5, 2027-03-01, true\n2, B, , , false\n',
  ],
  ['a JSON list', `\ufeff${JSON.stringify(RECORDS)}`],
  [
    'indented JSON',
    JSON.stringify(
      RECORDS.map((record) => ({ attributes: { type: 'Deal' }, ...record })),
      null,
      2,
    ),
  ],
  ['NDJSON', RECORDS.map(({ Id, ...fields }) => JSON.stringify({ id: Id, fields })).join('\r\n\r\n')],
  ['jq', RECORDS.map((record) => JSON.stringify(record, null, 2)).join('\n')],
])('gives the same events and event IDs for a file from %s, however it is cut', async (_, content, options = {}) => {
  const { events } = await check(CLEAN);
  for (const chunk of [1, 7, 65_536])
    expect(await check(content, { ...options, chunk })).toMatchObject({ errors: [], events });
});

it.each([
  'Id,Amount,Quantity\n9007199254740993,0.12345678901234567890123,-9223372036854775808',
  '[{"Id":9007199254740993,"Amount":0.12345678901234567890123,"Quantity":-9223372036854775808}]',
])('keeps every digit of %s', async (content) => {
  expect((await check(content)).events).toMatchObject([
    { id: '9007199254740993', fields: { Amount: '0.12345678901234567890123', Quantity: '-9223372036854775808' } },
  ]);
});

it.each([
  ['Name,Amount\r\n"a\r\nb",1\r\n\r\nc,x\r\n', 5, 'Amount must be a number'],
  ['Name,Amount\na,1\nb,c,1', 3, 'The header has 2 columns, but this row has 3'],
  ['Name,Amount\na', 2, 'this row has 1'],
  ['Name,Amount,\na,1,234', 2, 'Column 3 has a value but no name'],
  ['Name,Stage\na,b\nName,Stage', 3, 'repeats the header'],
  ['Name,Stage,Amount\na,b,1\nTotal,,1', 3, "a spreadsheet's totals"],
  ['Id,Name,Amount\n1,a,1\nTOTAL:,,1', 3, "a spreadsheet's totals"],
  ['Id,Name,Amount\n1,a,1\n,Grand Totals (1 record),"$1,000.00"', 3, "a spreadsheet's totals"],
  ['Name,Amount\na,1\nSubtotal,1\nb,2', 3, "a spreadsheet's totals"],
  ['Stage,Name,Amount\nEast,a,1\nEast,b,2\nEast Total,,3\nWest,c,1', 4, "a spreadsheet's totals"],
  ['Stage,Name,Amount\nEast,a,1\n,b,2\nEAST Count,,2', 4, "a spreadsheet's totals"],
  ['Amount;Name;Stage\n1;a;Est\n-1 €;;Total Est', 3, "a spreadsheet's totals"],
  [`Name\n${'a\n'.repeat(100)}"b\nc\n`, 102, 'never closes'],
  [`Name\n${'a\n'.repeat(100)}5" disk\nc\n`, 102, 'stray quote'],
  ['Name,Amont\na,1', 1, 'Did you mean Amount?'],
  ['Name,NAME\na,b', 1, 'names Name twice'],
  ['Deals in March\nName\na', 1, 'no title above it'],
  ['Id,Name\n1.23457E+15,a', 2, 'whose digits a spreadsheet dropped'],
  ['Name;Amount\na;1.234', 2, '--decimal comma'],
  ['Name,Amount\na,"1,234"', 2, '--decimal point'],
  ['CloseDate\n1/2/2027', 2, '--dates dmy'],
  ['Created\n2027-01-02 09:30', 2, 'has no time zone'],
  ['{"Name":"a"}\n{"Name":\n{"Name":"c"}', 2, 'not JSON'],
  ['{"Name":"a"}\n[1]', 2, 'must be a JSON object'],
  ['[\n{"Name":"a"},\n{\n"Amount":true}]', 3, 'Amount must be a number'],
  ['[\n{"Name":"a"},\n', 3, 'no closing ]'],
  ['[\n{"Name":"a"},\n{"Name":"b', 3, 'never closes'],
  ['{"totalSize":1,"records":[{"Name":"a"}]}', 1, 'wrapped in "records"'],
  [Buffer.from('Name\nCaf\xe9\n', 'latin1'), undefined, '--encoding windows-1252'],
  ['\ufeff\r\n', undefined, 'The file is empty'],
])('names the line and the cause in %j', async (content, line, message) => {
  const { errors } = await check(content);
  expect(errors.map((error) => [error.line, error.message])).toEqual([[line, expect.stringContaining(message)]]);
});

it.each(['Name,Amount,Id\nTotal,5,7', 'Name,Stage\nTotal,Open', 'Name,CloseDate\nTotal,2027-01-31', 'Name\nTotal'])(
  'takes a record that is named Total in %j',
  async (content) => {
    expect((await check(content)).events).toMatchObject([{ fields: { Name: 'Total' } }]);
  },
);

it('takes a name that ends in Total, unless it sums up the group above', async () => {
  const { events } = await check('Name,Amount\nAcme,1\nColgate Total,2\nTotal Energies,3');
  expect(events).toHaveLength(3);
});

it.each(['Name\n"', '[{"Name":"', '{"Name":"a"}\n{"Name":"'])(
  'stops early in an endless row after %j',
  async (start) => {
    expect((await check(start + 'a'.repeat(9_000_000))).errors[0].message).toContain('too long');
  },
);

it('counts every bad row, and keeps the first thousand', async () => {
  const { badRows, errors } = await check(`Amount\n${'x\n'.repeat(1500)}`);
  expect([badRows, errors.length]).toEqual([1500, 1000]);
});

it('lets a snapshot take whole records only', async () => {
  const { events, errors } = await check('{"change":"create","fields":{}}\n{"change":"delete","id":"1"}', {
    change: 'snapshot',
  });
  expect(events).toMatchObject([{ change: 'snapshot' }]);
  expect(errors).toEqual([{ line: 2, message: "This row's change is delete, but the command says snapshot." }]);
});

it('gives every row of any text an event or an error', async () => {
  const unit = fc.constantFrom(...'{}[]",;:\\\r\n a1', 'Name', '"Name"', '"fields"', '"change"', '"__proto__"', 'null');
  const holds = async (start, text, chunk) => {
    const { rows, events, errors } = await check(start + text, { chunk });
    expect(errors.length > 0 || events.length === rows).toBe(true);
  };
  const start = fc.constantFrom('', 'Name,Amount\n', '[', '{"Name":"a"}\n');
  await fc.assert(fc.asyncProperty(start, fc.string({ unit }), fc.integer({ min: 1, max: 20 }), holds), {
    seed,
    numRuns: 400,
  });
});

it.each([
  [true, '\rSending ████████████░░░░░░░░░░░░  50%  1,500 rows\x1b[K\r\x1b[K'],
  [false, ''],
])('draws progress only on a terminal (%s)', (isTTY, expected) => {
  const written = [];
  const progress = new Progress({ isTTY, columns: 80, write: (text) => written.push(text) });
  progress.show('Sending', 1500, 0.5);
  progress.clear();
  expect(written.join('')).toBe(expected);
});
