# From the repository's root: docker build -f infra/Dockerfile -t switchboard .
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund && npm run build --workspace @switchboard/client --workspace @switchboard/cli --workspace @switchboard/dashboard
# The package's `files` are all that the bundle needs.
RUN npm pack --ignore-scripts --loglevel=warn && mkdir /app && tar -xzf switchboard-*.tgz -C /app --strip-components=1

FROM node:24-slim
COPY --from=build /app /app
RUN ln -s /app/apps/cli/dist/switchboard.js /usr/local/bin/switchboard && install -d -o node -g node /data
ENV NODE_ENV=production HOST=0.0.0.0 METRICS_PORT=9090 DATA_DIR=/data
# `node`, as a number, which Kubernetes needs to see that it is not root.
USER 1000:1000
WORKDIR /app
EXPOSE 8080 9090
# Not Node: starting it for each check takes a third of a second of CPU, and times out on a busy machine.
HEALTHCHECK --interval=5s --timeout=5s --start-period=30s \
  CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$METRICS_PORT && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [[ $status == 200 ]] || exit 1"]
ENTRYPOINT ["switchboard"]
CMD ["--help"]
