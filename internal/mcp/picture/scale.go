package picture

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"math"

	"golang.org/x/image/draw"
)

const (
	// maxCopyPixels bounds the work of encoding. Models look at fewer.
	maxCopyPixels = 4 << 20
	jpegQuality   = 80
)

// shrink makes an upright copy that is within the limits. If lossless is set, it tries a PNG first.
func shrink(original image.Image, o orientation, lossless bool) (Picture, error) {
	p := Picture{Original: o.upright(original.Bounds().Size())}
	width, height := float64(p.Original.X), float64(p.Original.Y)
	small := scaled(original, o, min(1, maxSide/max(width, height), math.Sqrt(maxCopyPixels/(width*height))))
	opaque := small.Opaque()
	for {
		var encoded bytes.Buffer
		var err error
		if lossless {
			p.MediaType, err = "image/png", png.Encode(&encoded, small)
		} else {
			p.MediaType, err = "image/jpeg", jpeg.Encode(&encoded, small, &jpeg.Options{Quality: jpegQuality})
		}
		switch {
		case err != nil || encoded.Len() <= maxBytes:
			p.Data, p.Size = encoded.Bytes(), small.Bounds().Size()
			return p, err
		case lossless && opaque: // a JPEG has no transparency
			lossless = false
		default:
			// Bytes go roughly with the area. A tenth less makes another round rare.
			small = scaled(small, orientation{}, 0.9*math.Sqrt(maxBytes/float64(encoded.Len())))
		}
	}
}

// scaled uses Transform also where Scale would do, since that takes 32 bytes for most pixels of the original.
func scaled(from image.Image, o orientation, factor float64) *image.RGBA {
	size := o.upright(from.Bounds().Size())
	side := func(n int) int { return max(1, int(math.Round(float64(n)*factor))) }
	to := image.NewRGBA(image.Rect(0, 0, side(size.X), side(size.Y)))
	draw.BiLinear.Transform(to, o.matrix(from.Bounds(), to.Bounds().Size()), from, from.Bounds(), draw.Src, nil)
	return to
}
