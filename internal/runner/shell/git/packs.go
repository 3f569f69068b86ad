package git

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

type pack struct {
	name  string // its path, without the extension
	index *idxfile.MemoryIndex
	data  *packfile.Packfile // nil until an object is read
}

// loadPacks reads the indexes of the packs that it has not seen.
func (o *objects) loadPacks() error {
	if o.packs == nil {
		o.packs = map[string]*pack{}
	}
	dir := o.r.own("objects/pack/")
	infos, err := o.r.list(dir)
	for _, info := range infos {
		name, isIndex := strings.CutSuffix(dir+info.Name(), ".idx")
		if !isIndex || o.packs[name] != nil || !o.r.exists(name+".pack") {
			continue
		}
		data, err := o.r.read(name + ".idx")
		if err != nil {
			return err
		}
		index := idxfile.NewMemoryIndex()
		if err := idxfile.NewDecoder(bytes.NewReader(data)).Decode(index); err != nil {
			return pathError(name+".idx", err)
		}
		o.packs[name] = &pack{name: name, index: index}
		clear(o.names)
	}
	return err
}

func (o *objects) allPacks() (packs map[string]*pack, err error) {
	if o.packs == nil {
		err = o.loadPacks()
	}
	return o.packs, err
}

func (o *objects) close() {
	for _, p := range o.packs {
		if p.data != nil {
			_ = p.data.Close() // it was only read
		}
	}
}

// packOf returns a pack that has an object, or nil.
func (o *objects) packOf(id hash) (*pack, error) {
	packs, err := o.allPacks()
	for _, p := range packs {
		if found, _ := p.index.Contains(id); found {
			return p, nil
		}
	}
	return nil, err
}

func (o *objects) readPacked(id hash) (plumbing.EncodedObject, error) {
	p, err := o.packOf(id)
	if p == nil {
		return nil, choose(err != nil, err, plumbing.ErrObjectNotFound)
	}
	if p.data == nil {
		file, err := o.r.openPack(p.name + ".pack")
		if err != nil {
			return nil, err
		}
		p.data = packfile.NewPackfileWithCache(p.index, nil, file, o.cache, 0)
	}
	return p.data.Get(id)
}

// packedNames lists the packed objects that start with two digits.
func (o *objects) packedNames(digits string) (names []string, err error) {
	first, err := hex.DecodeString(digits)
	if err != nil {
		return nil, err
	}
	packs, err := o.allPacks()
	for _, p := range packs {
		if bucket := p.index.FanoutMapping[first[0]]; bucket >= 0 {
			for name := range slices.Chunk(p.index.Names[bucket], len(hash{})) {
				names = append(names, hex.EncodeToString(name))
			}
		}
	}
	return names, err
}

// fitLength is how many digits git thinks will tell the objects apart.
func (o *objects) fitLength() int {
	var count uint32
	packs, _ := o.allPacks() // reading an object reports the error
	for _, p := range packs {
		count += p.index.Fanout[255]
	}
	return max(7, (bits.Len32(count)+1)/2)
}

// addPack stores a pack. Its index, by which git finds it, comes last.
func (o *objects) addPack(write func(io.Writer) error) error {
	dir := o.r.own("objects/pack/")
	data, err := o.r.newDraft(temporary(dir+"tmp_pack_"), 0o444)
	if err != nil {
		return err
	}
	defer data.release()
	if err := data.fill(write); err != nil {
		return err
	}
	index, err := o.indexPack(data.name)
	if err != nil || index.Fanout[255] == 0 {
		return err
	}
	name := dir + "pack-" + hash(index.PackfileChecksum).String()
	if err := data.publish(name + ".pack"); err != nil {
		return err
	}
	d, err := o.r.newDraft(temporary(dir+"tmp_idx_"), 0o444)
	if err != nil {
		return err
	}
	err = d.finish(name+".idx", func(w io.Writer) error {
		_, err := idxfile.NewEncoder(w).Encode(index)
		return err
	})
	return errors.Join(err, o.loadPacks())
}

func (o *objects) indexPack(name string) (*idxfile.MemoryIndex, error) {
	file, err := o.r.openPack(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var index idxfile.Writer
	parser, err := packfile.NewParser(packfile.NewScanner(file), &index)
	if err == nil {
		_, err = parser.Parse()
	}
	if err != nil {
		return nil, pathError("the pack that came is damaged", err)
	}
	return index.Index()
}

// A packFile is a pack as the billy.File that go-git wants, of which it only reads, seeks and closes.
type packFile struct {
	billy.File
	section *io.SectionReader
	closer  io.Closer
}

func (f packFile) Read(p []byte) (int, error) { return f.section.Read(p) }
func (f packFile) Seek(offset int64, whence int) (int64, error) {
	return f.section.Seek(offset, whence)
}
func (f packFile) Close() error { return f.closer.Close() }

func (r *repo) openPack(name string) (billy.File, error) {
	file, err := r.p.Files.Open(name)
	if err != nil {
		return nil, pathError(name, err)
	}
	info, err := file.Stat()
	at, seeks := file.(io.ReaderAt)
	if err == nil && !seeks { // outside the workspace, where it is in memory anyway
		var data []byte
		data, err = io.ReadAll(file)
		at = bytes.NewReader(data)
	}
	if err != nil {
		return nil, pathError(name, errors.Join(err, file.Close()))
	}
	return packFile{section: io.NewSectionReader(&blocks{at, map[int64][]byte{}}, 0, info.Size()), closer: file}, nil
}

const (
	blockSize = 64 << 10
	maxBlocks = 256
)

// blocks saves a round trip for each of go-git's many small reads.
type blocks struct {
	file io.ReaderAt
	kept map[int64][]byte
}

func (b *blocks) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		start := at - at%blockSize
		block := b.kept[start]
		if block == nil {
			if len(b.kept) == maxBlocks {
				clear(b.kept)
			}
			block = make([]byte, blockSize)
			size, err := b.file.ReadAt(block, start)
			if err != nil && !errors.Is(err, io.EOF) {
				return n, err
			}
			block = block[:size]
			b.kept[start] = block
		}
		if at-start >= int64(len(block)) {
			return n, io.EOF
		}
		n += copy(p[n:], block[at-start:])
	}
	return n, nil
}
