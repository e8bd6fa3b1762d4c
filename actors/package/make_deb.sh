#!/usr/bin/env bash
# make_deb.sh BUILD FOLDER packs the libraries that BUILD has into FOLDER, and prints the file's name.
set -euo pipefail
build=$1
folder=$2
staged=$(mktemp -d)
trap 'rm -r "$staged"' EXIT

meson install -C "$build" --no-rebuild --quiet --destdir "$staged/installed"
mkdir -m 755 "$staged/tree" "$staged/tree/DEBIAN"
# What is installed may be moved to any prefix.
mv "$(dirname "$(find "$staged/installed" -type d -path '*/include/troupe' -prune -printf %h)")" "$staged/tree/usr"
version=$(sed -n 's/^Version: //p' "$(find "$staged/tree" -name troupe.pc)")
architecture=$(dpkg --print-architecture)

cat >"$staged/tree/DEBIAN/control" <<TEXT
Package: libtroupe-dev
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Section: libdevel
Priority: optional
Installed-Size: $(du -sk "$staged/tree/usr" | cut -f1)
Depends: pkg-config, libcaf-dev, libtomlplusplus-dev, libfmt-dev, libboost1.81-dev, libboost-json1.81-dev, libssl-dev, libcctz-dev, zlib1g-dev, libcurl4, tzdata
Recommends: libsqlite3-dev, libpq-dev, libmariadb-dev, libhiredis-dev, librdkafka-dev, libgrpc++-dev, libprotobuf-dev
Description: C++23 runtime in which services are CAF actors
 Static libraries, headers, pkg-config files and a CMake package. They need GCC 16.
TEXT
file=$folder/libtroupe-dev_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$staged/tree" "$file" >/dev/null
echo "$file"
