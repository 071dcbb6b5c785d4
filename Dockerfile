# The full image has the compiler that better-sqlite3 needs where it has no prebuilt binary.
FROM node:24-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
COPY src src
# Installing builds dist too, through the prepare script.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
ENV NODE_ENV=production POSTRIDER_CONFIG=/var/lib/postrider/postrider.yaml
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY package.json /app/
RUN chmod +x /app/dist/cli/main.js \
  && ln -s /app/dist/cli/main.js /usr/local/bin/postrider \
  && install -d -o node -g node -m 700 /var/lib/postrider
# The user node, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /var/lib/postrider
VOLUME /var/lib/postrider
EXPOSE 8080
ENTRYPOINT ["postrider"]
CMD ["serve"]
