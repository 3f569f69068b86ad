package archive

import (
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const gzipMagic = "\x1f\x8b"

// A compression is a format that may be wrapped around a tar archive.
type compression struct {
	name, letter, magic string
	suffixes            []string
	reader              func(io.Reader) (io.Reader, error)
	writer              func(io.Writer) (io.WriteCloser, error) // nil if it can only be read
}

func compressions() []compression {
	return []compression{{
		"gzip", "z", gzipMagic, []string{".gz", ".tgz", ".taz"},
		func(r io.Reader) (io.Reader, error) { return newGzipReader(r) },
		func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	}, {
		"bzip2", "j", "BZh", []string{".bz2", ".tbz", ".tbz2", ".tz2"},
		func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
		nil,
	}, {
		"xz", "J", "\xfd7zXZ\x00", []string{".xz", ".txz"},
		func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) },
		func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) },
	}, {
		// With one worker, zstd starts no goroutine that would need closing.
		"zstd", "", "\x28\xb5\x2f\xfd", []string{".zst", ".tzst"},
		func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) },
	}, {
		name: "lzip, lzma, lzop or compress", suffixes: []string{".lz", ".lzma", ".tlz", ".lzo", ".Z", ".taZ"},
	}}
}

// compressionOf goes by a file's name. It returns nil for none.
func compressionOf(name string) *compression {
	for _, c := range compressions() {
		if slices.Contains(c.suffixes, path.Ext(name)) {
			return &c
		}
	}
	return nil
}

// decompress goes by the first bytes of an archive, which must have the wanted compression, if there is one.
func decompress(archive io.Reader, wanted *compression) (io.Reader, error) {
	const ustarAt = 257
	in := bufio.NewReaderSize(archive, bufferSize)
	start, _ := in.Peek(blockSize) // the next read has the error again
	isPlain := len(start) == blockSize && strings.HasPrefix(string(start[ustarAt:]), "ustar")
	for _, c := range compressions() {
		if !isPlain && c.magic != "" && strings.HasPrefix(string(start), c.magic) && (wanted == nil || wanted.name == c.name) {
			return c.reader(in)
		}
	}
	if wanted != nil {
		return nil, fmt.Errorf("not in %s format", wanted.name)
	}
	return in, nil
}
