package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/expect"
)

func encoded(t *testing.T, format string, m image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	var err error
	switch format {
	case "png":
		err = png.Encode(&file, m)
	case "jpeg":
		err = jpeg.Encode(&file, m, &jpeg.Options{Quality: 100})
	case "gif":
		err = gif.Encode(&file, m, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func sample(name string) []byte { return expect.Value(os.ReadFile("testdata/" + name)) }

func plain(width, height int) image.Image {
	return image.NewPaletted(image.Rect(0, 0, width, height), palette.Plan9)
}

func noise(width, height int, alpha byte) image.Image {
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pix)
	for i := 3; i < len(m.Pix); i += 4 {
		m.Pix[i] = alpha
	}
	return m
}

// copyOf returns the copy that Fit makes, which must be as it says and within the limits.
func copyOf(t *testing.T, file []byte) (Picture, image.Image) {
	t.Helper()
	p, err := Fit(file)
	if err != nil {
		t.Fatal(err)
	}
	m, format, err := image.Decode(bytes.NewReader(p.Data))
	if err != nil || "image/"+format != p.MediaType || m.Bounds().Size() != p.Size ||
		max(p.Size.X, p.Size.Y) > 8000 || base64.StdEncoding.EncodedLen(len(p.Data)) > 1_000_000 {
		t.Fatalf("a %s of %v has %d bytes, and decodes as %q: %v", p.MediaType, p.Size, len(p.Data), format, err)
	}
	return p, m
}

func TestASmallImageIsUntouched(t *testing.T) {
	for format, file := range map[string][]byte{
		"png": encoded(t, "png", plain(8000, 2)), "jpeg": turned(encoded(t, "jpeg", plain(9, 3)), 6, binary.BigEndian),
		"gif": encoded(t, "gif", plain(1, 1)), "webp": sample("small-animated.webp"),
	} {
		if p, err := Fit(file); err != nil || !bytes.Equal(p.Data, file) || p.MediaType != "image/"+format || p.Size.X != 0 {
			t.Errorf("%s: a %s of %v, %v", format, p.MediaType, p.Size, err)
		}
	}
}

func TestALargeImageIsScaled(t *testing.T) {
	for name, c := range map[string]struct {
		file      []byte
		original  image.Point
		mediaType string
	}{
		"one pixel too tall": {encoded(t, "png", plain(1, 8001)), image.Pt(1, 8001), "image/png"},
		"a wide GIF":         {encoded(t, "gif", plain(30_000, 1)), image.Pt(30_000, 1), "image/png"},
		"a wide WebP":        {sample("wide.webp"), image.Pt(9000, 20), "image/png"},
		"an animated WebP":   {sample("wide-animated.webp"), image.Pt(9000, 20), "image/png"},
		"a heavy JPEG":       {encoded(t, "jpeg", noise(1400, 1000, 255)), image.Pt(1400, 1000), "image/jpeg"},
		"a heavy PNG":        {encoded(t, "png", noise(600, 500, 255)), image.Pt(600, 500), "image/jpeg"},
		"a transparent PNG":  {encoded(t, "png", noise(600, 500, 128)), image.Pt(600, 500), "image/png"},
	} {
		p, m := copyOf(t, c.file)
		if p.Original != c.original || p.MediaType != c.mediaType {
			t.Errorf("%s: a %s, from %v", name, p.MediaType, p.Original)
		}
		if strings.Contains(name, "WebP") && !isRed(m.At(p.Size.X-1, p.Size.Y-1)) {
			t.Errorf("%s: it is not the first frame", name)
		}
	}
}

func isRed(c color.Color) bool {
	r, g, b, _ := c.RGBA()
	return r > 0xc000 && g < 0x4000 && b < 0x4000
}

// turned gives a JPEG an orientation, after another segment and another tag.
func turned(file []byte, tag uint16, order binary.AppendByteOrder) []byte {
	tiff := []byte(map[binary.AppendByteOrder]string{binary.BigEndian: "MM", binary.LittleEndian: "II"}[order])
	tiff = order.AppendUint16(order.AppendUint32(order.AppendUint16(tiff, 42), 8), 2)
	for _, entry := range [][2]uint16{{0x0100, 3}, {0x0112, tag}} {
		tiff = order.AppendUint32(order.AppendUint16(order.AppendUint16(tiff, entry[0]), 3), 1)
		tiff = order.AppendUint16(order.AppendUint16(tiff, entry[1]), 0)
	}
	return slices.Concat(file[:2], []byte("\xff\xfe\x00\x04hi\xff\xe1\x00"), []byte{byte(8 + len(tiff))}, []byte("Exif\x00\x00"), tiff, file[2:])
}

func TestACopyIsUpright(t *testing.T) {
	m := image.NewRGBA(image.Rect(0, 0, 8100, 32))
	draw.Draw(m, image.Rect(0, 0, 4000, 16), image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	file := encoded(t, "jpeg", m)
	// EXIF says which sides the stored first row and first column are, and so where their corner is.
	left, right, top, bottom := 0, 1, 0, 1
	for tag, corner := range map[uint16][2]int{
		0: {left, top}, 1: {left, top}, 2: {right, top}, 3: {right, bottom}, 4: {left, bottom},
		5: {left, top}, 6: {right, top}, 7: {right, bottom}, 8: {left, bottom},
	} {
		p, shown := copyOf(t, turned(file, tag, []binary.AppendByteOrder{binary.BigEndian, binary.LittleEndian}[tag%2]))
		if isTall := tag >= 5; p.Size.Y > p.Size.X != isTall || p.Original.Y > p.Original.X != isTall ||
			!isRed(shown.At(corner[0]*(p.Size.X-1), corner[1]*(p.Size.Y-1))) {
			t.Errorf("orientation %d: %v, from %v", tag, p.Size, p.Original)
		}
	}
}

func TestWhatCannotBeShownIsRefused(t *testing.T) {
	small := encoded(t, "png", noise(20, 20, 255))
	bomb := slices.Clone(small)
	copy(bomb[16:], "\x00\x01\x00\x00\x00\x01\x00\x00") // the header's width and height
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	photo := encoded(t, "jpeg", noise(50, 50, 255))
	for want, files := range map[string][][]byte{
		"65536×65536 pixels": {bomb},
		"damaged":            {small[:20], small[:len(small)/2], photo[:len(photo)/2], sample("wide-animated.webp")[:90], []byte("GIF89a\x00")},
		"more than 64 MiB":   {make([]byte, MaxFile+1)},
	} {
		for i, file := range files {
			if _, err := Fit(file); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, file %d: %v", want, i, err)
			}
		}
	}
}

func TestDamagedHeadersNeverPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sound := range [][]byte{turned(encoded(t, "jpeg", plain(2, 2)), 6, binary.BigEndian)[:60], sample("small-animated.webp")} {
		for range 5000 {
			file := slices.Clone(sound[:1+random.IntN(len(sound))])
			file[random.IntN(len(file))] = byte(random.Uint32())
			orientationOf(file)
			firstFrame(file)
		}
	}
}
