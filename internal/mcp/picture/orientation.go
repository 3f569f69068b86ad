package picture

import (
	"bytes"
	"encoding/binary"
	"image"

	"golang.org/x/image/math/f64"
)

// orientation is what makes an image upright: exchanging its axes, and then reversing either.
type orientation struct{ transpose, flipX, flipY bool }

func (o orientation) upright(size image.Point) image.Point {
	if o.transpose {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// matrix maps an image's bounds onto an upright one of some size.
func (o orientation) matrix(from image.Rectangle, to image.Point) f64.Aff3 {
	size, corner := o.upright(from.Size()), o.upright(from.Min)
	scaleX, shiftX := axis(corner.X, size.X, to.X, o.flipX)
	scaleY, shiftY := axis(corner.Y, size.Y, to.Y, o.flipY)
	if o.transpose {
		return f64.Aff3{0, scaleX, shiftX, scaleY, 0, shiftY}
	}
	return f64.Aff3{scaleX, 0, shiftX, 0, scaleY, shiftY}
}

// axis maps the span of some length at start onto one of newLength at 0.
func axis(start, length, newLength int, flip bool) (scale, shift float64) {
	scale = float64(newLength) / float64(length)
	if flip {
		return -scale, scale * float64(start+length)
	}
	return scale, -scale * float64(start)
}

// orientationOf reads a JPEG's EXIF tag. Any other file is taken as upright.
func orientationOf(file []byte) orientation {
	tag := orientationTag(exifOf(file))
	return map[uint16]orientation{
		2: {flipX: true}, 3: {flipX: true, flipY: true}, 4: {flipY: true},
		5: {transpose: true}, 6: {transpose: true, flipX: true}, 7: {transpose: true, flipX: true, flipY: true}, 8: {transpose: true, flipY: true},
	}[tag]
}

// exifOf looks through a JPEG's segments. Each has 0xff, its kind, and a length that counts its own two bytes.
func exifOf(file []byte) []byte {
	const app1, startOfScan = 0xe1, 0xda
	rest, isJPEG := bytes.CutPrefix(file, []byte("\xff\xd8"))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan {
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		if exif, found := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); found && rest[1] == app1 {
			return exif
		}
		rest = rest[end:]
	}
	return nil
}

// orientationTag looks in the first directory of EXIF's TIFF data, and returns 0 if it is not there.
func orientationTag(tiff []byte) uint16 {
	const headerSize, entrySize, orientationID = 8, 12, 0x0112
	if len(tiff) < headerSize {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := int64(order.Uint32(tiff[4:]))
	if start+2 > int64(len(tiff)) {
		return 0
	}
	count, entries := order.Uint16(tiff[start:]), tiff[start+2:]
	for ; count > 0 && len(entries) >= entrySize; count, entries = count-1, entries[entrySize:] {
		if order.Uint16(entries) == orientationID {
			return order.Uint16(entries[8:])
		}
	}
	return 0
}
