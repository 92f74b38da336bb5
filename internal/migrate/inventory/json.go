package inventory

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"

	"github.com/zeebo/xxh3"
)

// HashJSON returns the same hash for a valid document and for what jsonb makes of it,
// which has other white space, escapes and order of keys, and no repeated key.
func HashJSON(text []byte) uint64 {
	hash, _ := hashValue(text)
	return hash
}

func hashValue(text []byte) (hash uint64, rest []byte) {
	if text = skipSeparators(text); len(text) == 0 {
		return 0, nil
	}
	switch text[0] {
	case '[':
		for hash, rest = '[', skipSeparators(text[1:]); len(rest) > 0 && rest[0] != ']'; rest = skipSeparators(rest) {
			var element uint64
			element, rest = hashValue(rest)
			hash = mix(hash, element)
		}
		return hash, rest[min(len(rest), 1):]
	case '{':
		members := map[uint64]uint64{}
		for rest = skipSeparators(text[1:]); len(rest) > 0 && rest[0] != '}'; rest = skipSeparators(rest) {
			var key uint64
			key, rest = hashValue(rest)
			members[key], rest = hashValue(rest)
		}
		for key, value := range members {
			hash += mix(key, value)
		}
		return mix('{', hash), rest[min(len(rest), 1):]
	case '"':
		return hashString(text)
	}
	end := bytes.IndexAny(text[1:], ",]} \t\r\n") + 1
	if end == 0 {
		end = len(text)
	}
	return hashScalar(text[:end]), text[end:]
}

func skipSeparators(text []byte) []byte {
	for len(text) > 0 && (text[0] <= ' ' || text[0] == ',' || text[0] == ':') {
		text = text[1:]
	}
	return text
}

func mix(a, b uint64) uint64 {
	x := (a*0x9e3779b97f4a7c15 + b) * 0xff51afd7ed558ccd
	return x ^ x>>32
}

func hashString(text []byte) (hash uint64, rest []byte) {
	end, escaped := 1, false
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	if end >= len(text) {
		return 0, nil
	}
	if !escaped {
		return xxh3.Hash(text[1:end]), text[end+1:]
	}
	var plain string
	_ = json.Unmarshal(text[:end+1], &plain) // the server has taken it
	return xxh3.HashString(plain), text[end+1:]
}

// hashScalar knows a number by its magnitude and its significant digits.
func hashScalar(text []byte) uint64 {
	if text[0] > '9' {
		return uint64(text[0])
	}
	magnitude, _ := strconv.ParseFloat(string(text), 64) // infinity will do
	if exponent := bytes.IndexAny(text, "eE"); exponent >= 0 {
		text = text[:exponent]
	}
	var digits uint64
	for _, c := range bytes.Trim(text, "-0.") {
		if c != '.' {
			digits = digits*11 + uint64(c)
		}
	}
	if digits == 0 {
		return '0'
	}
	return mix(math.Float64bits(magnitude), digits)
}
