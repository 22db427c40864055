#!/bin/sh
# Compiles the real KAI and Volcano schedulers into a per-user cache, once, and prints its path.
set -eu
kai=v0.15.2
volcano=v1.14.1
cache="${XDG_CACHE_HOME:-$HOME/.cache}/coppice/schedulers/kai-$kai-volcano-$volcano"
export CGO_ENABLED=0

# Leaves a writable copy of the module $1 as the working directory.
unpack() {
  if ! command -v go >/dev/null; then
    echo "npm run test:schedulers compiles KAI and Volcano, so it needs Go: https://go.dev/dl" >&2
    exit 1
  fi
  echo "Compiling $1. This takes about four minutes, the first time only." >&2
  cd "$cache"
  rm -rf source
  go mod download "$1"
  cp -R "$(go list -m -f '{{.Dir}}' "$1")" source
  chmod -R u+w source
  cd source
}

mkdir -p "$cache"
if [ ! -e "$cache/kai/complete" ]; then
  unpack "github.com/kai-scheduler/KAI-scheduler@$kai"
  go build -trimpath -ldflags=-s -o ../kai/ ./cmd/scheduler ./cmd/binder
  cp -R deployments/kai-scheduler/crds ../kai/
  touch ../kai/complete
fi
if [ ! -e "$cache/volcano/complete" ]; then
  unpack "volcano.sh/volcano@$volcano"
  # The published module lacks the staging folder that its go.mod points at.
  go mod edit -replace "volcano.sh/apis=volcano.sh/apis@$volcano"
  go build -mod=mod -trimpath -ldflags=-s -o ../volcano/ ./cmd/scheduler
  cp -R config/crd/volcano/bases ../volcano/crds
  cp installer/helm/chart/volcano/config/volcano-scheduler.conf ../volcano/
  touch ../volcano/complete
fi
rm -rf "$cache/source"
echo "$cache"
