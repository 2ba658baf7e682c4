#!/bin/sh
# Makes the binary samples in this folder from the flat XML ones.
# It needs Debian's libreoffice, pandoc, qpdf, zip, bzip2, zstd, xz-utils, lz4, brotli, p7zip and openssl.
set -eu
cd "$(dirname "$0")"
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
convert() {
	source=$1
	shift
	for format; do
		soffice "-env:UserInstallation=file://$profile" --headless --convert-to "$format" "$source"
	done
}
convert letter.fodt docx odt pdf doc rtf epub
convert sheet.fods xlsx ods xls
convert slides.fodp pptx odp ppt
gzip -9nf slides.ppt
echo '<https://own.example.com>^[[a note](https://target.example.com)]' | pandoc -o pandoc.docx

qpdf --object-streams=generate --force-version=2.0 letter.pdf packed.pdf
qpdf --allow-weak-crypto --encrypt '' owner 40 -- letter.pdf rc4-40.pdf
qpdf --allow-weak-crypto --encrypt '' owner 128 --use-aes=n -- letter.pdf rc4-128.pdf
qpdf --linearize --encrypt '' owner 128 --use-aes=y --cleartext-metadata -- letter.pdf aes-128.pdf
qpdf --object-streams=generate --encrypt '' owner 256 -- letter.pdf aes-256.pdf
qpdf --encrypt secret owner 256 -- letter.pdf password.pdf

# Only a macro can save with a password.
macros=$profile/user/basic/Standard/Module1.xba
cat >"$macros" <<MACRO
<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Sub Main
	Dim options(1) As New com.sun.star.beans.PropertyValue
	letter = StarDesktop.loadComponentFromURL("file://$PWD/letter.odt", "_blank", 0, Array())
	options(0).Name = "Password" : options(0).Value = "secret"
	options(1).Name = "FilterName" : options(1).Value = "writer8"
	letter.storeToURL("file://$PWD/password.odt", options())
	Dim secret(1) As New com.sun.star.beans.NamedValue
	secret(0).Name = "OOXPassword" : secret(0).Value = "secret"
	secret(1).Name = "CryptoType" : secret(1).Value = "Standard"
	options(0).Name = "EncryptionData" : options(0).Value = secret()
	options(1).Value = "MS Word 2007 XML"
	letter.storeToURL("file://$PWD/password.docx", options())
	letter.close(True)
End Sub
</script:module>
MACRO
soffice "-env:UserInstallation=file://$profile" --headless macro:///Standard.Module1.Main

echo 'See http://plain.example.com' >note.txt
qpdf letter.pdf --add-attachment note.txt -- --add-attachment slides.pptx -- --encrypt '' owner 256 -- attachments.pdf
rm -f password.zip bzip2.zip pipe.zip
echo 'See http://plain.example.com' | zip -q pipe.zip -
zip -q -P secret password.zip note.txt
yes "$(cat note.txt)" | head -n 100 >notes.txt
zip -q password.zip notes.txt
zip -q -Z bzip2 bzip2.zip notes.txt
tar -cjf note.tar.bz2 note.txt

seq -f 'http://plain.example.com/%g' 100 >notes.txt
zstd -qf notes.txt
xz -kf --block-size=1000 notes.txt
xz -c --x86 --lzma2 notes.txt >filtered.xz
xz -c notes.txt.xz >twice.xz
lz4 -qf -BX --content-size notes.txt notes.txt.lz4
lz4 -qf -l notes.txt legacy.lz4
bzip2 -kf notes.txt
brotli -f notes.txt
rm -f ./*.7z
7z a -bso0 notes.7z note.txt notes.txt
7z a -bso0 -m0=PPMd -ms=off -mhc=off ppmd.7z note.txt notes.txt
7z a -bso0 -psecret password.7z note.txt
7z a -bso0 -psecret -mhe=on password-names.7z note.txt

package=$profile/package
mkdir -p "$package/DEBIAN" "$package/usr/share/doc/notes"
printf 'Package: notes\nVersion: 1\nArchitecture: all\nMaintainer: urltrack\nHomepage: https://own.example.com\nDescription: notes\n' >"$package/DEBIAN/control"
gzip -c note.txt >"$package/usr/share/doc/notes/changelog.gz"
dpkg-deb --root-owner-group -b "$package" notes.deb

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=example -keyout "$profile/key" -out "$profile/cert"
openssl cms -sign -text -nodetach -stream -in notes.txt -signer "$profile/cert" -inkey "$profile/key" -out signed.eml
rm note.txt notes.txt
