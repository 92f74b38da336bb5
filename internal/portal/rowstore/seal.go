package rowstore

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/pgpour/pgpour/internal/portal/change"
)

// A seal makes tokens of values, which only the same seal opens. The same values
// always give the same token, since its nonce is their hash.
type seal struct {
	cipher  cipher.AEAD
	hashKey []byte
	subject []byte // what its tokens are of
}

var tokenText = base64.RawURLEncoding.Strict()

func newSeal(secret []byte) (s seal, err error) {
	keys := seal{hashKey: secret}
	block, err := aes.NewCipher(keys.hash("cipher", nil))
	if err != nil {
		return s, err
	}
	s.hashKey = keys.hash("hash", nil)
	s.cipher, err = cipher.NewGCM(block)
	return s, err
}

// of returns a seal for a narrower subject.
func (s seal) of(subject ...string) seal {
	s.subject = slices.Clone(s.subject)
	for _, part := range subject {
		s.subject = appendValues(s.subject, change.Values{&part})
	}
	return s
}

func (s seal) hash(purpose string, data []byte) []byte {
	h := hmac.New(sha256.New, s.hashKey)
	h.Write(appendValues(nil, change.Values{&purpose, new(string(s.subject))}))
	h.Write(data)
	return h.Sum(nil)
}

func (s seal) version(id string, values change.Values) string {
	return tokenText.EncodeToString(s.hash("version", appendValues([]byte(id), values))[:15])
}

func (s seal) token(values change.Values) string {
	const step = 24 // so that its length does not tell how large a serial id is
	plain := appendValues(nil, values)
	plain = append(plain, make([]byte, step-1-(len(plain)+step-1)%step)...)
	nonce := s.hash("nonce", plain)[:s.cipher.NonceSize()]
	return tokenText.EncodeToString(s.cipher.Seal(slices.Clone(nonce), nonce, plain, s.subject))
}

// open returns the values of a token, which the subject says are so many.
func (s seal) open(token string, count int) (change.Values, error) {
	sealed, err := tokenText.DecodeString(token)
	if err != nil || len(sealed) < s.cipher.NonceSize() {
		return nil, ErrNotFound
	}
	plain, err := s.cipher.Open(nil, sealed[:s.cipher.NonceSize()], sealed[s.cipher.NonceSize():], s.subject)
	if err != nil {
		return nil, ErrNotFound
	}
	values := make(change.Values, count)
	for i := range values {
		size, width := binary.Uvarint(plain)
		if plain = plain[width:]; size > 0 {
			values[i], plain = new(string(plain[:size-1])), plain[size-1:]
		}
	}
	return values, nil
}

// appendValues gives NULL the length 0, and any other value one more than it has.
func appendValues(dst []byte, values change.Values) []byte {
	for _, v := range values {
		if v == nil {
			dst = append(dst, 0)
		} else {
			dst = append(binary.AppendUvarint(dst, uint64(len(*v))+1), *v...)
		}
	}
	return dst
}
