package pdf

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rc4"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"hash"
	"slices"

	"github.com/urltrack/urltrack/internal/unpack/fault"
)

// A decrypter reads a file that is encrypted only to carry permissions: its
// user password is empty, and every viewer opens it without asking.
// The algorithms are those of ISO 32000-2, section 7.6.
type decrypter struct {
	key              []byte
	strings, streams method
}

// A method is named as in a crypt filter. Any other leaves the data as it is.
type method string

const (
	withRC4    method = "V2"
	withAES128 method = "AESV2"
	withAES256 method = "AESV3"
)

// unlock sets f.cipher if the file is encrypted, or fails if it needs a password.
func (f *file) unlock() {
	settings := f.resolve(f.trailer["Encrypt"])
	if settings.kind != dict {
		return
	}
	d := &decrypter{strings: withRC4, streams: withRC4}
	if f.get(settings, "V").num >= 4 {
		d.strings = method(f.get(settings, "CF", string(f.get(settings, "StrF").text), "CFM").text)
		d.streams = method(f.get(settings, "CF", string(f.get(settings, "StmF").text), "CFM").text)
	}
	if revision := int(f.get(settings, "R").num); revision >= 5 {
		d.key = modernKey(revision, f.get(settings, "U").text, f.get(settings, "UE").text)
	} else {
		d.key = f.legacyKey(revision, settings)
	}
	if d.key == nil {
		f.err = fault.ErrPassword
		return
	}
	f.cipher = d
	clear(f.large)
}

// emptyPassword is the padding that stands for no password.
const emptyPassword = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08" +
	"\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"

// legacyKey returns the key of revisions 2 to 4, or nil if the empty password is wrong.
func (f *file) legacyKey(revision int, settings value) []byte {
	var id []byte
	if ids := f.resolve(f.trailer["ID"]).items; len(ids) > 0 {
		id = ids[0].text
	}
	size := min(max(int(f.get(settings, "Length").num)/8, 5), md5.Size)
	if revision == 4 {
		size = md5.Size
	}
	permissions := binary.LittleEndian.AppendUint32(nil, uint32(int64(f.get(settings, "P").num)))
	seed := slices.Concat([]byte(emptyPassword), f.get(settings, "O").text, permissions, id)
	if revision == 4 && f.get(settings, "EncryptMetadata").is("false") {
		seed = append(seed, 0xff, 0xff, 0xff, 0xff)
	}
	sum := md5.Sum(seed)
	proof, rounds := []byte(emptyPassword), 1
	if revision >= 3 {
		for range 50 {
			sum = md5.Sum(sum[:size])
		}
		digest := md5.Sum(append(proof, id...))
		proof, rounds = digest[:], 20
	}
	for round := range byte(rounds) {
		key := sum
		for i := range key {
			key[i] ^= round
		}
		applyRC4(key[:size], proof)
	}
	if !bytes.HasPrefix(f.get(settings, "U").text, proof) {
		return nil
	}
	return sum[:size]
}

// modernKey returns the key of revisions 5 and 6, or nil if the empty password is wrong.
func modernKey(revision int, user, wrappedKey []byte) []byte {
	if len(user) < 48 || len(wrappedKey) < 32 || !bytes.Equal(saltedHash(revision, user[32:40]), user[:32]) {
		return nil
	}
	key := wrappedKey[:32]
	cipher.NewCBCDecrypter(newAES(saltedHash(revision, user[40:48])), make([]byte, aes.BlockSize)).CryptBlocks(key, key)
	return key
}

func saltedHash(revision int, salt []byte) []byte {
	first := sha256.Sum256(salt)
	sum := first[:]
	for round, last := 0, 0; revision > 5 && (round < 64 || last > round-32); round++ {
		mixed := bytes.Repeat(sum, 64)
		cipher.NewCBCEncrypter(newAES(sum[:16]), sum[16:32]).CryptBlocks(mixed, mixed)
		choice := 0
		for _, b := range mixed[:16] {
			choice += int(b)
		}
		h := []func() hash.Hash{sha256.New, sha512.New384, sha512.New}[choice%3]()
		h.Write(mixed)
		sum, last = h.Sum(nil), int(mixed[len(mixed)-1])
	}
	return sum[:32]
}

// decrypt decrypts a string or the stream of an object, in place.
func (d *decrypter) decrypt(m method, id objectID, data []byte) []byte {
	key := d.key
	if m != withAES256 {
		seed := append(slices.Clip(key), byte(id.number), byte(id.number>>8), byte(id.number>>16),
			byte(id.generation), byte(id.generation>>8))
		if m == withAES128 {
			seed = append(seed, "sAlT"...)
		}
		sum := md5.Sum(seed)
		key = sum[:min(len(key)+5, md5.Size)]
	}
	switch m {
	case withRC4:
		applyRC4(key, data)
	case withAES128, withAES256:
		if len(data) < 2*aes.BlockSize || len(key) != 16 && len(key) != 32 {
			return nil
		}
		iv, data := data[:aes.BlockSize], data[aes.BlockSize:len(data)-len(data)%aes.BlockSize]
		cipher.NewCBCDecrypter(newAES(key), iv).CryptBlocks(data, data)
		padding := min(int(data[len(data)-1]), aes.BlockSize)
		return data[:len(data)-padding]
	}
	return data
}

func applyRC4(key, data []byte) {
	c, _ := rc4.NewCipher(key) // every key here has a valid length
	c.XORKeyStream(data, data)
}

func newAES(key []byte) cipher.Block {
	block, _ := aes.NewCipher(key) // every key here has a valid length
	return block
}
