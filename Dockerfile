# The bundle is plain JavaScript, so it is built once, on the builder's own architecture.
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY LICENSE tsconfig.json ./
COPY scripts scripts
COPY src src
RUN npm run bundle -- /bundle

# One image for the operator (`coppice operator`) and for the pods' `grove-initc` container.
# Neither writes a file, so both run with a read-only root.
FROM node:24-slim
COPY --from=build /bundle /opt/coppice
ENV PATH=/opt/coppice/bin:$PATH NODE_ENV=production
USER 65532:65532
ENTRYPOINT ["coppice"]
