package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/source/scalar"
)

// A decoder appends a value that is not null, and returns its kind, which is
// Absent if the value is not valid.
type decoder func(dst []byte, v parquet.Value) ([]byte, record.Kind)

// logicalType returns an element's annotation, in today's form even if the
// file has only the older one.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return new(format.StringType)
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.List:
		return new(format.ListType)
	case deprecated.Map, deprecated.MapKeyValue:
		return new(format.MapType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return new(format.IntType)
	case deprecated.Interval:
		return new(intervalType)
	default:
		return nil
	}
}

// An intervalType stands for the one old annotation that has no new form.
type intervalType struct{ format.NullType }

func decoderFor(physical format.Type, logical format.LogicalTypeValue) decoder {
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType:
		return decodeString
	case *format.JsonType:
		return decodeJSON
	case *format.UUIDType:
		return decodeUUID
	case *format.Float16Type:
		return decodeFloat16
	case *format.DateType:
		return decodeDate
	case *intervalType:
		return decodeInterval
	case *format.DecimalType:
		return decimalDecoder(int(t.Scale))
	case *format.TimeType:
		return timeDecoder(perSecond(t.Unit))
	case *format.TimestampType:
		return timestampDecoder(perSecond(t.Unit), t.IsAdjustedToUTC)
	case *format.IntType:
		if !t.IsSigned {
			return decodeUnsigned
		}
	}
	if physical == format.Int96 {
		return decodeInt96
	}
	return decodePlain
}

func perSecond(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e3
	case *format.MicroSeconds:
		return 1e6
	}
	return 1e9
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func decodePlain(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean()), record.Bool
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, integer(v), 10), record.Number
	case parquet.Float:
		return scalar.AppendFloat(dst, float64(v.Float()), 32), record.Number
	case parquet.Double:
		return scalar.AppendFloat(dst, v.Double(), 64), record.Number
	default:
		return v.AppendBytes(dst), record.Bytes
	}
}

func decodeUnsigned(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10), record.Number
	}
	return strconv.AppendUint(dst, v.Uint64(), 10), record.Number
}

func decodeString(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	text := v.AppendBytes(dst)
	if !utf8.Valid(text[len(dst):]) {
		return dst, record.Absent
	}
	return text, record.String
}

func decodeJSON(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	dst, kind, _ := scalar.AppendFromJSON(dst, v.Bytes())
	return dst, kind
}

func decodeUUID(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	if id := v.Bytes(); len(id) == 16 {
		return scalar.AppendUUID(dst, id), record.String
	}
	return dst, record.Absent
}

func decodeFloat16(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	bits := binary.LittleEndian.Uint16(v.Bytes())
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	if bits>>15 == 1 {
		f = -f
	}
	return scalar.AppendFloat(dst, f, 64), record.Number
}

const secondsPerDay = 86400

func decodeDate(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	if text := infinity(integer(v), math.MaxInt32); text != "" {
		return append(dst, text...), record.Date
	}
	return scalar.AppendTime(dst, time.Unix(integer(v)*secondsPerDay, 0).UTC(), record.Date), record.Date
}

// infinity returns the name of a date or time that writers store as their type's
// greatest or least number, and otherwise "".
func infinity(n, greatest int64) string {
	switch {
	case n == greatest:
		return "infinity"
	case n <= -greatest:
		return "-infinity"
	}
	return ""
}

func timeDecoder(perSecond int64) decoder {
	return func(dst []byte, v parquet.Value) ([]byte, record.Kind) {
		return scalar.AppendClock(dst, (integer(v)*(1e9/perSecond)+500)/1000), record.Time
	}
}

func timestampDecoder(perSecond int64, utc bool) decoder {
	kind := record.Timestamp
	if utc {
		kind = record.TimestampTZ
	}
	return func(dst []byte, v parquet.Value) ([]byte, record.Kind) {
		n := v.Int64()
		if text := infinity(n, math.MaxInt64); text != "" {
			return append(dst, text...), kind
		}
		return scalar.AppendTime(dst, time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)).UTC(), kind), kind
	}
}

// decodeInt96 reads the timestamps of Spark and Hive: nanoseconds, then a Julian day, in UTC.
func decodeInt96(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	const unixDay = 2_440_588
	words := v.Int96()
	t := time.Unix((int64(int32(words[2]))-unixDay)*secondsPerDay, int64(words[1])<<32|int64(words[0]))
	return scalar.AppendTime(dst, t.UTC(), record.TimestampTZ), record.TimestampTZ
}

func decodeInterval(dst []byte, v parquet.Value) ([]byte, record.Kind) {
	b, part := v.Bytes(), binary.LittleEndian.Uint32
	dst = fmt.Appendf(dst, "%d months %d days ", part(b), part(b[4:]))
	return scalar.AppendClock(dst, 1000*int64(part(b[8:]))), record.String
}

func decimalDecoder(scale int) decoder {
	const maxScale = 16383 // PostgreSQL's
	var n, modulus big.Int
	return func(dst []byte, v parquet.Value) ([]byte, record.Kind) {
		start := len(dst)
		switch {
		case scale < 0 || scale > maxScale:
			return dst, record.Absent
		case v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64:
			dst = strconv.AppendInt(dst, integer(v), 10)
		default:
			b := v.Bytes()
			n.SetBytes(b)
			if len(b) > 0 && b[0] >= 0x80 { // two's complement
				n.Sub(&n, modulus.Lsh(modulus.SetInt64(1), 8*uint(len(b))))
			}
			if n.IsInt64() {
				dst = strconv.AppendInt(dst, n.Int64(), 10)
			} else {
				dst = n.Append(dst, 10)
			}
		}
		return withPoint(dst, start, scale), record.Number
	}
}

// withPoint puts a point before the last scale digits of the integer at dst[start:].
func withPoint(dst []byte, start, scale int) []byte {
	if scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}
