package query

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pgpour/pgpour/internal/record"
	"github.com/pgpour/pgpour/internal/report"
)

// A mysqlClass is a group of MySQL types whose values are read alike.
type mysqlClass uint8

const (
	mysqlText mysqlClass = iota
	mysqlNumber
	mysqlBytes
	mysqlBit
	mysqlJSON
	mysqlGeometry
	mysqlTime
	mysqlDate
	mysqlDatetime
	mysqlTimestamp
)

var mysqlClasses = map[string]mysqlClass{
	"DECIMAL": mysqlNumber, "UNSIGNED BIGINT": mysqlNumber, // the other numbers do not come as text
	"BIT": mysqlBit, "JSON": mysqlJSON, "GEOMETRY": mysqlGeometry,
	"TIME": mysqlTime, "DATE": mysqlDate, "DATETIME": mysqlDatetime, "TIMESTAMP": mysqlTimestamp,
}

func classOf(typeName string) mysqlClass {
	if strings.HasSuffix(typeName, "BLOB") || strings.HasSuffix(typeName, "BINARY") || typeName == "VECTOR" {
		return mysqlBytes
	}
	return mysqlClasses[typeName] // or else text
}

type mysqlCursor struct {
	rows    driver.Rows
	classes []mysqlClass
	values  []driver.Value
	buffer  []byte // the current row's values that had to be rewritten
}

func newMySQLCursor(rows driver.Rows) *mysqlCursor {
	c := &mysqlCursor{rows: rows, values: make([]driver.Value, len(rows.Columns()))}
	for i := range c.values {
		c.classes = append(c.classes, classOf(c.typeName(i)))
	}
	return c
}

func (c *mysqlCursor) isText(field int) bool { return c.classes[field] == mysqlText }

func (c *mysqlCursor) sets() (fields []int) {
	for i := range c.values {
		if c.typeName(i) == "SET" {
			fields = append(fields, i)
		}
	}
	return fields
}

func (c *mysqlCursor) typeName(field int) string {
	return c.rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(field)
}

func (c *mysqlCursor) next(rec *record.Record) error {
	if err := c.rows.Next(c.values); err != nil {
		return err
	}
	c.buffer = c.buffer[:0]
	for i, value := range c.values {
		switch value := value.(type) {
		case nil:
			rec.Values[i] = record.Value{Kind: record.Null}
		case int64:
			rec.Values[i] = c.keep(record.Number, strconv.AppendInt(c.buffer, value, 10))
		case float32:
			rec.Values[i] = c.keep(record.Number, strconv.AppendFloat(c.buffer, float64(value), 'g', -1, 32))
		case float64:
			rec.Values[i] = c.keep(record.Number, strconv.AppendFloat(c.buffer, value, 'g', -1, 64))
		case []byte:
			if c.classes[i] >= mysqlDate && isZeroDate(value) {
				rec.Values[i], rec.Warnings = record.Value{Kind: record.Null}, append(rec.Warnings, zeroDate(rec, i))
			} else {
				rec.Values[i] = c.read(c.classes[i], value)
			}
		default:
			return fmt.Errorf("field %q has a value of type %T", rec.Header.Fields[i], value)
		}
	}
	return nil
}

// keep returns what was appended to the buffer, as a value.
func (c *mysqlCursor) keep(kind record.Kind, extended []byte) record.Value {
	v := record.Value{Kind: kind, Data: extended[len(c.buffer):len(extended):len(extended)]}
	c.buffer = extended
	return v
}

func (c *mysqlCursor) read(class mysqlClass, data []byte) record.Value {
	kind := record.Bytes
	switch class {
	case mysqlText:
		if utf8.Valid(data) {
			kind = record.Cell
		}
	case mysqlNumber:
		kind = record.Number
	case mysqlBit:
		var bits uint64
		for _, b := range data {
			bits = bits<<8 | uint64(b)
		}
		return c.keep(record.Number, strconv.AppendUint(c.buffer, bits, 10))
	case mysqlJSON:
		return jsonValue(data)
	case mysqlGeometry:
		return c.keep(record.Bytes, appendGeometry(c.buffer, data))
	case mysqlTime:
		kind = record.Cell
		if data[0] != '-' && data[2] == ':' && string(data[:2]) < "24" {
			kind = record.Time
		}
	case mysqlDate:
		kind = record.Date
	case mysqlDatetime:
		kind = record.Timestamp
	case mysqlTimestamp:
		return c.keep(record.TimestampTZ, append(append(c.buffer, data...), "+00:00"...))
	case mysqlBytes:
	}
	return record.Value{Kind: kind, Data: data}
}

// isZeroDate reports whether a date's year, month or day is zero.
func isZeroDate(date []byte) bool {
	return string(date[:4]) == "0000" || string(date[5:7]) == "00" || string(date[8:10]) == "00"
}

func zeroDate(rec *record.Record, field int) report.Warning {
	return report.Warning{
		Code: "zero_date", File: rec.Header.File, Line: rec.Line,
		Message: "field " + strconv.Quote(rec.Header.Fields[field]) + " has a date with a zero year, month or day, which is read as NULL",
	}
}

// appendGeometry turns MySQL's form, an SRID and then little-endian WKB, into
// WKB, with PostGIS's extension for an SRID other than 0.
func appendGeometry(dst, data []byte) []byte {
	const sridEnd, typeEnd, hasSRID = 4, 9, 0x20000000
	if len(data) < typeEnd || binary.LittleEndian.Uint32(data) == 0 {
		return append(dst, data[min(sridEnd, len(data)):]...)
	}
	dst = binary.LittleEndian.AppendUint32(append(dst, data[sridEnd]), binary.LittleEndian.Uint32(data[sridEnd+1:])|hasSRID)
	return append(append(dst, data[:sridEnd]...), data[typeEnd:]...)
}
