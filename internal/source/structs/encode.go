package structs

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// An encoder appends an addressable value to dst, and returns its kind.
type encoder func(dst []byte, v reflect.Value) ([]byte, record.Kind, error)

// encoderFor returns the encoder of a type, or nil if it has none.
func encoderFor(t reflect.Type) encoder {
	encode := ownEncoder(t)
	if encode == nil {
		encode = kindEncoder(t)
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		if encode != nil {
			return orNull(encode)
		}
	default:
	}
	return encode
}

func orNull(encode encoder) encoder {
	return func(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
		if v.IsNil() {
			return dst, record.Null, nil
		}
		return encode(dst, v)
	}
}

// ownEncoder returns the encoder of a type that has a form of its own.
func ownEncoder(t reflect.Type) encoder {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[time.Time]():
		return encodeTime
	case t == reflect.TypeFor[time.Duration]():
		return encodeDuration
	case t == reflect.TypeFor[json.Number]():
		return encodeJSON
	case pointer.Implements(reflect.TypeFor[driver.Valuer]()):
		return encodeValuer
	case pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return encodeText
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()):
		return encodeJSON
	}
	return nil
}

func kindEncoder(t reflect.Type) encoder {
	switch zero, kind := reflect.Zero(t), t.Kind(); {
	case zero.CanInt(), zero.CanUint(), zero.CanFloat():
		return encodeNumber
	case kind == reflect.Bool:
		return encodeBool
	case kind == reflect.String:
		return encodeString
	case kind == reflect.Interface:
		return encodeDynamic
	case kind == reflect.Pointer:
		return pointerEncoder(encoderFor(t.Elem()))
	case (kind == reflect.Slice || kind == reflect.Array) && t.Elem().Kind() == reflect.Uint8:
		if kind == reflect.Array && t.Len() == 16 {
			return encodeUUID
		}
		return encodeBytes
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map, kind == reflect.Struct:
		return encodeJSON
	}
	return nil
}

func pointerEncoder(encode encoder) encoder {
	if encode == nil {
		return nil
	}
	return func(dst []byte, v reflect.Value) ([]byte, record.Kind, error) { return encode(dst, v.Elem()) }
}

func encodeNumber(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	switch {
	case v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10), record.Number, nil
	case v.CanUint():
		return strconv.AppendUint(dst, v.Uint(), 10), record.Number, nil
	}
	return scalar.AppendFloat(dst, v.Float(), v.Type().Bits()), record.Number, nil
}

func encodeBool(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	return strconv.AppendBool(dst, v.Bool()), record.Bool, nil
}

func encodeString(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	return checked(append(dst, v.String()...), len(dst))
}

func encodeText(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	marshaler, _ := reflect.TypeAssert[encoding.TextMarshaler](v.Addr())
	text, err := marshaler.MarshalText()
	if err != nil {
		return nil, 0, err
	}
	return checked(append(dst, text...), len(dst))
}

func checked(dst []byte, start int) ([]byte, record.Kind, error) {
	if !utf8.Valid(dst[start:]) {
		return nil, 0, fmt.Errorf("%s is not valid UTF-8", report.Quote(dst[start:]))
	}
	return dst, record.String, nil
}

func encodeBytes(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	return append(dst, v.Bytes()...), record.Bytes, nil
}

func encodeUUID(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	return scalar.AppendUUID(dst, v.Bytes()), record.String, nil
}

func encodeTime(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	t, _ := reflect.TypeAssert[*time.Time](v.Addr())
	return scalar.AppendTime(dst, *t, record.TimestampTZ), record.TimestampTZ, nil
}

func encodeDuration(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	return scalar.AppendClock(dst, time.Duration(v.Int()).Microseconds()), record.String, nil
}

func encodeJSON(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	text, err := json.Marshal(v.Addr().Interface())
	if err != nil {
		return nil, 0, err
	}
	dst, kind, ok := scalar.AppendFromJSON(dst, text)
	if !ok {
		return nil, 0, fmt.Errorf("%s is not valid JSON", report.Quote(text))
	}
	return dst, kind, nil
}

func encodeValuer(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	valuer, _ := reflect.TypeAssert[driver.Valuer](v.Addr())
	value, err := valuer.Value()
	if err != nil || value == nil {
		return dst, record.Null, err
	}
	if !driver.IsValue(value) {
		return nil, 0, fmt.Errorf("the Value method of %s returned a %T", v.Type(), value)
	}
	return encodeDynamic(dst, reflect.ValueOf(&value).Elem())
}

func encodeDynamic(dst []byte, v reflect.Value) ([]byte, record.Kind, error) {
	t := v.Elem().Type()
	encode := encoderFor(t)
	if encode == nil {
		return nil, 0, fmt.Errorf("cannot load a value of type %s", t)
	}
	addressable := reflect.New(t).Elem()
	addressable.Set(v.Elem())
	return encode(dst, addressable)
}
