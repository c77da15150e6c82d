# scripts/check-deployment.ts runs these instructions without Docker. Keep the paths of COPY and RUN relative.
FROM node:26-slim AS build
WORKDIR /build
COPY . .
RUN npm ci --ignore-scripts && npm pack

FROM node:26-slim
WORKDIR /app
COPY --from=build /build/hooklane-*.tgz .
RUN npm install --prefix . --omit=dev --ignore-scripts --no-audit --no-fund ./hooklane-*.tgz mysql2@3 amqplib@2 @aws-sdk/client-sqs@3 && rm hooklane-*.tgz
WORKDIR /data
RUN chown 1000:1000 .
ENV NODE_ENV=production
ENV PATH=/app/node_modules/.bin:$PATH
ENV HOOKLANE_DIR=/data/hooklane
ENV HOOKLANE_HTTP_HOST=0.0.0.0
ENV HOOKLANE_HTTP_PORT=4400
ENV HOOKLANE_PROBE_PORT=4400
# Numeric, so that Kubernetes can verify runAsNonRoot. This is the base image's user "node".
USER 1000:1000
VOLUME /data
EXPOSE 4400
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.HOOKLANE_HTTP_PORT + '/readyz').then((response) => process.exit(response.ok ? 0 : 1))"]
ENTRYPOINT ["hooklane"]
CMD ["serve"]
