package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

// A delivery is a harvest row with the types that Parquet would give it.
type delivery struct {
	Farmer      string `parquet:"farmer"`
	Campaign    string `parquet:"campaign,dict"`
	Cooperative string `parquet:"cooperative,dict"`
	Ares        int32  `parquet:"area_ha,decimal(2:8)"`
	WeightKg    int32  `parquet:"weight_kg"`
	Day         int32  `parquet:"delivered_on,date"`
}

const secondsInDay = 24 * 60 * 60

func (d delivery) date() time.Time { return time.Unix(int64(d.Day)*secondsInDay, 0).UTC() }

// formats writes the harvest files, and the second of them in every format.
func formats() {
	var rows []delivery
	for _, r := range harvest(scaled(harvestRows)) {
		area, weight, day := value(strconv.ParseFloat(r[3], 64)), value(strconv.Atoi(r[4])), value(time.Parse(time.DateOnly, r[5]))
		rows = append(rows, delivery{r[0], r[1], r[2], int32(math.Round(area * 100)), int32(weight), int32(day.Unix() / secondsInDay)})
	}
	write("harvest-2.csv.gz", func(w *bufio.Writer) { compress(gzip.NewWriter(w), "harvest-2.csv") })
	write("harvest-2.csv.zst", func(w *bufio.Writer) { compress(value(zstd.NewWriter(w)), "harvest-2.csv") })
	write("harvest-2.parquet", func(w *bufio.Writer) {
		must(parquet.Write(w, rows, parquet.Compression(&parquet.Snappy)))
	})
	if len(rows) < excelize.TotalRows { // a sheet is full just above -scale 6
		write("harvest-2.xlsx", func(w *bufio.Writer) { workbook(w, rows) })
	}
	write("harvest-2.json", func(w *bufio.Writer) { jsonArray(w, rows) })
	write("harvest-2-french.csv", func(w *bufio.Writer) { frenchCSV(w, rows) })
}

func value[T any](v T, err error) T {
	must(err)
	return v
}

func compress(w io.WriteCloser, name string) {
	value(w.Write(value(os.ReadFile(filepath.Join(*out, name)))))
	must(w.Close())
}

// workbook writes a sheet as Excel does, with shared strings and dates as styled numbers.
func workbook(w io.Writer, rows []delivery) {
	const sheet, shortDate = "Sheet1", 14
	book := excelize.NewFile()
	header := strings.Split(harvestHeader, ",")
	must(book.SetSheetRow(sheet, "A1", &header))
	must(book.SetColStyle(sheet, "F", value(book.NewStyle(&excelize.Style{NumFmt: shortDate}))))
	for i, d := range rows {
		const excelDayOfEpoch = 25569
		cells := []any{d.Farmer, d.Campaign, d.Cooperative, float64(d.Ares) / 100, d.WeightKg, d.Day + excelDayOfEpoch}
		must(book.SetSheetRow(sheet, fmt.Sprint("A", i+2), &cells))
	}
	must(book.Write(w))
}

func jsonArray(w io.Writer, rows []delivery) {
	type object struct {
		Farmer      string      `json:"farmer"`
		Campaign    string      `json:"campaign"`
		Cooperative string      `json:"cooperative"`
		AreaHa      json.Number `json:"area_ha"`
		WeightKg    int32       `json:"weight_kg"`
		DeliveredOn string      `json:"delivered_on"`
	}
	objects := make([]object, len(rows))
	for i, d := range rows {
		objects[i] = object{d.Farmer, d.Campaign, d.Cooperative, json.Number(money(int(d.Ares))), d.WeightKg, d.date().Format(time.DateOnly)}
	}
	must(json.NewEncoder(w).Encode(objects))
}

// frenchCSV writes rows as Excel saves them in France.
func frenchCSV(w io.Writer, rows []delivery) {
	fmt.Fprintf(w, "\ufeff%s\r\n", strings.ReplaceAll(harvestHeader, ",", ";"))
	for _, d := range rows {
		weight := fmt.Sprint(d.WeightKg)
		if d.WeightKg >= 1000 {
			weight = fmt.Sprintf("%d\u202f%03d", d.WeightKg/1000, d.WeightKg%1000)
		}
		fmt.Fprintf(w, "%s;%s;%s;%d,%02d;%s;%s\r\n",
			d.Farmer, d.Campaign, d.Cooperative, d.Ares/100, d.Ares%100, weight, d.date().Format("02/01/2006"))
	}
}
