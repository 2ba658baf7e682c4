#!/bin/sh
# Makes the binary samples in this folder from the flat XML ones.
# It needs Debian's libreoffice, pandoc, qpdf, zip and bzip2.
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
convert letter.fodt docx odt pdf
convert sheet.fods xlsx ods
convert slides.fodp pptx odp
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
rm note.txt notes.txt
