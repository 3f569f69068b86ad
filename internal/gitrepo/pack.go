package gitrepo

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"github.com/durafs/durafs/internal/treepath"
	"github.com/durafs/durafs/vfscore"
)

// The layout is that of gitformat-pack(5), with an index of version 2.
const (
	indexMagic  = "\xfftOc\x00\x00\x00\x02"
	indexFanout = len(indexMagic)
	indexNames  = indexFanout + 256*4

	packedCommit      = 1
	packedTree        = 2
	packedOffsetDelta = 6
	packedRefDelta    = 7
)

// maxDeltas is the longest chain that git writes.
const maxDeltas = 4095

// pack is a file of many objects, with its index.
type pack struct {
	index, data *io.SectionReader
	// recent has the last objects that were read, by offset, since deltas lie on each other.
	recent      map[int64]object
	recentBytes int
}

func (r *Repo) openPacks() ([]*pack, error) {
	if r.packs != nil {
		return r.packs, nil
	}
	packs := []*pack{}
	err := r.Walk("objects/pack", func(name string) error {
		stem, isIndex := strings.CutSuffix(name, ".idx")
		if !isIndex {
			return nil
		}
		index, indexErr := r.State(name)
		data, err := r.State(stem + ".pack")
		if data.Kind == vfscore.KindFile {
			packs = append(packs, &pack{index: treepath.Content(r.Tree, index), data: treepath.Content(r.Tree, data), recent: map[int64]object{}})
		}
		return errors.Join(indexErr, err)
	})
	if err == nil {
		r.packs = packs
	}
	return packs, err
}

// find returns an object's offset, or 0. An index that is malformed has no objects.
func (p *pack) find(id ID) (offset int64, failure error) {
	at := func(offset, size int) []byte {
		field := make([]byte, size)
		if _, err := p.index.ReadAt(field, int64(offset)); err != nil && failure == nil {
			failure = err
		}
		return field
	}
	number := func(offset int) int { return int(binary.BigEndian.Uint32(at(offset, 4))) }
	want := id.bytes()
	if string(at(0, len(indexMagic))) == indexMagic {
		first, end, count := 0, number(indexFanout+4*int(want[0])), number(indexNames-4)
		if want[0] > 0 {
			first = number(indexFanout + 4*int(want[0]-1))
		}
		i, found := sort.Find(max(end-first, 0), func(i int) int { return bytes.Compare(want, at(indexNames+(first+i)*len(want), len(want))) })
		offsets := indexNames + count*(len(want)+4)
		if found {
			offset = int64(number(offsets + 4*(first+i)))
		}
		if large := int(offset - 1<<31); large >= 0 {
			offset = int64(binary.BigEndian.Uint64(at(offsets+4*count+8*large, 8)))
		}
	}
	if errors.Is(failure, io.EOF) {
		return 0, nil
	}
	return offset, failure
}

// read returns the object at an offset.
func (p *pack) read(offset int64, hashSize int) (object, error) {
	var deltas [][]byte
	start, held := offset, 0
	got, known := p.recent[offset]
	for !known {
		kind, data, base, err := p.entry(offset, hashSize)
		if err != nil {
			return got, err
		}
		if base == 0 {
			got = object{map[int]string{packedCommit: "commit", packedTree: "tree"}[kind], data}
			break
		}
		if deltas, held = append(deltas, data), held+len(data); len(deltas) > maxDeltas || held > maxObject {
			return got, ErrUnreadable
		}
		offset = base
		got, known = p.recent[offset]
	}
	for _, delta := range slices.Backward(deltas) {
		_, n := binary.Uvarint(delta)
		if size, _ := binary.Uvarint(delta[max(n, 0):]); size > maxObject {
			return got, ErrUnreadable
		}
		var err error
		if got.data, err = packfile.PatchDelta(got.data, delta); err != nil {
			return got, err
		}
	}
	if p.recentBytes += len(got.data); p.recentBytes > 1<<20 {
		clear(p.recent)
		p.recentBytes = len(got.data)
	}
	p.recent[start] = got
	return got, nil
}

// entry reads what is stored at an offset. If that is a delta, it also returns the offset of its base.
func (p *pack) entry(offset int64, hashSize int) (kind int, data []byte, base int64, err error) {
	in := bufio.NewReader(io.NewSectionReader(p.data, offset, p.data.Size()-offset))
	first, err := in.ReadByte()
	if err != nil {
		return 0, nil, 0, err
	}
	kind, size := int(first>>4&7), uint64(first&15)
	if first&0x80 != 0 {
		high, err := binary.ReadUvarint(in)
		if err != nil {
			return 0, nil, 0, err
		}
		size |= high << 4
	}
	if kind == packedOffsetDelta || kind == packedRefDelta {
		if base, err = p.baseOf(in, kind, offset, hashSize); err == nil && base <= 0 {
			err = ErrUnreadable
		}
		if err != nil {
			return 0, nil, 0, err
		}
	}
	inflated, err := zlib.NewReader(in)
	if err != nil {
		return 0, nil, 0, err
	}
	data, err = readSized(inflated, size)
	return kind, data, base, err
}

func (p *pack) baseOf(in *bufio.Reader, kind int, offset int64, hashSize int) (int64, error) {
	if kind == packedOffsetDelta {
		back, err := gitbinary.ReadVariableWidthInt(in)
		return offset - back, err
	}
	raw := make([]byte, hashSize)
	if _, err := io.ReadFull(in, raw); err != nil {
		return 0, err
	}
	return p.find(ID(hex.EncodeToString(raw)))
}
