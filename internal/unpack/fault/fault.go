// Package fault has the errors by which a format's reader says why it cannot
// read something. Any error that is none of these, nor a limit.Err, is damage.
package fault

// Encrypted is the error for content that needs a password or a key.
type Encrypted string

func (e Encrypted) Error() string { return string(e) }

// ErrPassword is the usual Encrypted error.
const ErrPassword = Encrypted("encrypted: save a copy without the password")

// Unsupported is the error for a format, or a part of one, that has no reader.
type Unsupported string

func (e Unsupported) Error() string { return string(e) }

// Compression is the error for the named way to compress.
func Compression(name string) error {
	return Unsupported(name + " compression is not supported: unpack it first")
}

// Damaged is the error for content that breaks its format's rules.
type Damaged string

func (e Damaged) Error() string { return "damaged " + string(e) }
