package picture

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"golang.org/x/image/riff"
)

// firstFrame makes a still WebP of an animated one, which the decoder does not take. It returns any other file as it is.
func firstFrame(file []byte) []byte {
	// A frame starts with its place, its size and its timing. Then come the chunks of a still image.
	const sizeStart, sizeEnd, frameHeader, hasAlpha = 6, 12, 16, 1 << 4
	frame := chunkOf(file, riff.FourCC{'A', 'N', 'M', 'F'})
	if len(frame) <= frameHeader {
		return file
	}
	flags := make([]byte, 4)
	if bytes.HasPrefix(frame[frameHeader:], []byte("ALPH")) {
		flags[0] = hasAlpha
	}
	header := newChunk("VP8X", slices.Concat(flags, frame[sizeStart:sizeEnd]))
	return newChunk("RIFF", slices.Concat([]byte("WEBP"), header, frame[frameHeader:]))
}

// chunkOf returns the first chunk of a kind in a RIFF file, or as much as there is of it.
func chunkOf(file []byte, wanted riff.FourCC) []byte {
	_, chunks, err := riff.NewReader(bytes.NewReader(file))
	for err == nil {
		var kind riff.FourCC
		var data io.Reader
		if kind, _, data, err = chunks.Next(); err == nil && kind == wanted {
			content, _ := io.ReadAll(data) // the decoder reports one that is cut short
			return content
		}
	}
	return nil
}

func newChunk(kind string, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte(kind), uint32(len(data))), data...)
}
