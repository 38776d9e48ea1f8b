#!/usr/bin/env bash
# Builds a release into dist/. One commit and VERSION give the same bytes anywhere. It needs GNU tar.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=${VERSION:?set VERSION, as make dist does}
version=${version#v}
platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)
helm=$(go run ./test/tools helm)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Go fetches this version if it has another. Raise it with each of Go's security releases.
export GOTOOLCHAIN=go1.26.11
export CGO_ENABLED=0 GOFLAGS='-trimpath -buildvcs=false'

# pack FOLDER ARCHIVE FILE... leaves out the times, owners and order of this machine's files.
pack() {
	tar -C "$1" --format=gnu --sort=name --mtime=2000-01-01T00:00:00Z --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
		--create --file=- "${@:3}" | gzip --no-name >"$2"
}

rm -rf dist
mkdir dist
go -C tools/sbom build -o "$work/sbom" github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod

for platform in "${platforms[@]}"; do
	name=bellows_${version}_${platform/\//_}
	echo "building $name" >&2
	mkdir "$work/$name"
	GOOS=${platform%/*} GOARCH=${platform#*/} go build -ldflags "-s -w -X main.version=$version" -o "$work/$name/bellows" ./cmd/bellows
	cp NOTICE "$work/$name"
	pack "$work/$name" "dist/$name.tar.gz" bellows NOTICE
	"$work/sbom" bin -json -std -noserial -notimestamp -version "v$version" -output "dist/$name.cdx.json" "$work/$name/bellows"
done

# A chart's version must be a semantic one, which a commit's hash is not.
chart_version=$version
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+ ]] || chart_version=0.0.0-g$version
"$helm" package deploy/chart --version "$chart_version" --app-version "$version" --destination "$work" >/dev/null
tar -C "$work" --extract --file="$work/bellows-$chart_version.tgz"
(cd "$work" && find bellows -type f | LC_ALL=C sort) >"$work/chart-files"
pack "$work" "dist/bellows-$chart_version.tgz" --files-from="$work/chart-files"

(cd dist && LC_ALL=C && sha256sum bellows* >checksums.txt)
ls dist
