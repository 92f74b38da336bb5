package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pgpour/pgpour/internal/report"
)

const (
	blockSize = 256 << 10
	// settleTime is for how long a file must have been left alone before we take it
	// that nobody is writing it.
	settleTime = 200 * time.Millisecond
)

// A localFile is one version of a file: the bytes that it had when it was first
// opened. Each reading gives those bytes or fails, whatever is done to the file.
type localFile struct {
	path    string
	patient bool // it is given settleTime to show that it is being written
	revisit bool // a later load reads what this one leaves

	mu     sync.Mutex
	first  fs.FileInfo // nil until it is opened
	end    int64       // of the version
	hashes []uint64    // of the blocks that were read
	// lastLine is where a last line without an end starts, and otherwise end. That
	// line is left out if the file turns out to be growing.
	lastLine int64
	modified bool // it was seen to be written to

	compression *compression // or nil
}

func errFileChanged() error {
	return report.Failuref("the file changed during the load").Try("run the command again once it is complete; write a file under another name and then rename it")
}

func sameState(a, b fs.FileInfo) bool { return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) }

func (l *localFile) open(ctx context.Context) (*localReader, error) {
	file, err := os.Open(l.path)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	info, err := file.Stat()
	switch {
	case err != nil:
	case l.first == nil:
		l.first, l.end = info, info.Size()
		l.lastLine, err = l.inspect(file, l.end)
	case !os.SameFile(l.first, info):
		err = errFileChanged()
	}
	if err != nil {
		_ = file.Close() // nothing was read
		return nil, err
	}
	return &localReader{localFile: l, ctx: ctx, file: file, seen: l.first}, nil
}

// inspect notes the file's compression. It returns where the last line of a text file
// starts if it has no end, and otherwise the file's size.
func (l *localFile) inspect(file *os.File, size int64) (int64, error) {
	head, tail := make([]byte, min(size, 8)), make([]byte, min(size, blockSize))
	_, headErr := file.ReadAt(head, 0)
	_, tailErr := file.ReadAt(tail, size-int64(len(tail)))
	l.compression = compressionOf(head)
	end := bytes.LastIndexAny(tail, "\r\n") + 1
	if err := errors.Join(headErr, tailErr); err != nil || end == 0 || l.compression != nil || startsZip(head) || bytes.HasPrefix(head, []byte("PAR1")) {
		return size, err
	}
	if bytes.HasPrefix(head, []byte("\xff\xfe")) {
		end++ // the other byte of a line end in UTF-16LE
	}
	return min(size, size-int64(len(tail)-end)), nil
}

func sameSize(a, b fs.FileInfo) bool { return a.Size() == b.Size() }

// isWritten reports whether the file is no longer the same as when it was first
// opened. If that was a moment ago, it may wait a moment more to see.
func (l *localFile) isWritten(ctx context.Context, stat func() (fs.FileInfo, error), same func(a, b fs.FileInfo) bool) bool {
	deadline := time.Now().Add(min(time.Until(l.first.ModTime().Add(settleTime)), settleTime))
	for {
		if now, err := stat(); err == nil && os.SameFile(l.first, now) && !same(l.first, now) {
			return true
		}
		if !l.patient || ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		time.Sleep(settleTime / 20)
	}
}

// A localReader is one reading of a localFile.
type localReader struct {
	*localFile
	ctx  context.Context
	file *os.File
	seen fs.FileInfo // when the blocks were last checked

	at    int64
	block []byte // the one that ends at or after at
	start int64  // of block
}

func (r *localReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.at == r.lastLine && r.lastLine < r.end {
		grows := r.isWritten(r.ctx, r.file.Stat, sameSize)
		paused := !grows && r.patient && IsOpenForWriting(r.path)
		if paused && !r.revisit {
			return 0, report.Failuref("the last line has no end, and a program still has the file open for writing").
				Try("run the command again once that program has closed the file, or ended the line")
		}
		if grows || paused {
			r.end, r.modified = r.lastLine, true
		}
		r.lastLine = r.end
	}
	if r.at == r.end {
		return 0, r.finish()
	}
	if r.at == r.start+int64(len(r.block)) {
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.block[r.at-r.start:min(int64(len(r.block)), r.lastLine-r.start)])
	r.at += int64(n)
	return n, nil
}

// nextBlock reads the block that starts at r.at. If the file was written to, that
// must have left alone its first block and the one before this, as appending does.
func (r *localReader) nextBlock() (err error) {
	index := int(r.at / blockSize)
	r.start = r.at
	if r.block, err = r.readBlock(index, r.block); err != nil {
		return err
	}
	if written, err := r.wasWritten(); !written {
		return err
	}
	return r.checkBlocks(0, max(index-1, 0), index)
}

// finish returns io.EOF if all that was read is still the start of the file.
func (r *localReader) finish() error {
	if _, err := r.wasWritten(); err != nil {
		return err
	}
	for index := 0; r.seen != r.first && index < len(r.hashes); index++ {
		if err := r.checkBlocks(index); err != nil {
			return err
		}
	}
	r.seen = r.first
	return io.EOF
}

// wasWritten reports whether the file has changed since the last call.
func (r *localReader) wasWritten() (bool, error) {
	now, err := r.file.Stat()
	if err != nil || sameState(r.seen, now) {
		return false, err
	}
	r.seen, r.modified = now, true
	if now.Size() < r.first.Size() {
		return false, errFileChanged()
	}
	return true, nil
}

func (r *localReader) checkBlocks(indexes ...int) (err error) {
	var buf []byte
	for _, index := range indexes {
		if buf, err = r.readBlock(index, buf); err != nil {
			return err
		}
	}
	return nil
}

// readBlock fails unless the block is whole, and is what any earlier reading found.
func (r *localReader) readBlock(index int, buf []byte) ([]byte, error) {
	start := int64(index) * blockSize
	size := min(blockSize, r.first.Size()-start)
	if int64(cap(buf)) < size {
		buf = make([]byte, size)
	}
	buf = buf[:size]
	if _, err := r.file.ReadAt(buf, start); errors.Is(err, io.EOF) {
		return nil, errFileChanged()
	} else if err != nil {
		return nil, err
	}
	hash := xxh3.Hash(buf)
	if index == len(r.hashes) {
		r.hashes = append(r.hashes, hash)
	}
	if hash != r.hashes[index] {
		return nil, errFileChanged()
	}
	return buf, nil
}

// ReadAt is for formats that cannot grow, so it fails after any change.
func (r *localReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.file.ReadAt(p, offset)
	if now, statErr := r.file.Stat(); statErr == nil && !sameState(r.first, now) {
		return 0, errFileChanged()
	}
	return n, err
}

func (r *localReader) Close() error { return r.file.Close() }

// MayBeWritten says that an input may be a file that someone is still writing.
// If it was written a moment ago, it is watched for a moment before a last line
// with no end is taken, and before it is called whole. While a writer has it open,
// such a line is an error, unless a later load will revisit the file.
func MayBeWritten(in Input, revisit bool) {
	if b, ok := in.(*byteInput); ok && b.local != nil {
		b.local.patient, b.local.revisit = true, revisit
	}
}

// LeftALine reports whether an input's last line was left out, as still being written.
func LeftALine(in Input) bool {
	b, ok := in.(*byteInput)
	if !ok || b.local == nil {
		return false
	}
	b.local.mu.Lock()
	defer b.local.mu.Unlock()
	return b.local.first != nil && b.local.end < b.local.first.Size()
}

// Whole returns an error unless an input that was read to its end is known to have
// had no more. Other inputs than local files fail as they are read.
func Whole(ctx context.Context, in Input) error {
	b, ok := in.(*byteInput)
	if !ok || b.local == nil {
		return nil
	}
	l := b.local
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.modified || l.isWritten(ctx, func() (fs.FileInfo, error) { return os.Stat(l.path) }, sameState) {
		return failure(b.name, errFileChanged())
	}
	return nil
}
