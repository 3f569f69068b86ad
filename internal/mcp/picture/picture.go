// Package picture makes a PNG, JPEG, GIF or WebP image fit what MCP hosts accept.
//
//	picture.go      Fit, and the limits
//	scale.go        scaling and encoding
//	orientation.go  which way up a JPEG is
//	animation.go    the first frame of an animated WebP
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/webp" // for image.Decode
)

const (
	// MaxFile bounds the bytes of an image that Fit takes, and maxPixels what it decodes.
	MaxFile   = 64 << 20
	maxPixels = 100_000_000

	// What hosts accept: 1 MB in base64, and the pixels of a side.
	maxBytes = 750_000
	maxSide  = 8000
)

// Picture is an image that hosts accept.
type Picture struct {
	Data      []byte
	MediaType string
	// Size and Original are in pixels, upright. They are zero if Data is the file itself.
	Size, Original image.Point
}

// Fit returns a file as it is if hosts accept that, and otherwise a smaller copy of its first frame.
// It decodes either, since a host that is given a damaged image may fail each later turn too.
func Fit(file []byte) (Picture, error) {
	if len(file) > MaxFile {
		return Picture{}, fmt.Errorf("it has more than %d MiB: make a smaller copy with a program, and read that", MaxFile>>20)
	}
	still := firstFrame(file)
	config, format, err := image.DecodeConfig(bytes.NewReader(still))
	if err == nil && int64(config.Width)*int64(config.Height) > maxPixels {
		return Picture{}, fmt.Errorf("it has %d×%d pixels, and the limit is %d million: make a smaller copy with a program, and read that",
			config.Width, config.Height, maxPixels/1_000_000)
	}
	var decoded image.Image
	if err == nil {
		decoded, _, err = image.Decode(bytes.NewReader(still))
	}
	fits := len(file) <= maxBytes && max(config.Width, config.Height) <= maxSide
	switch {
	case fits && (err == nil && !decoded.Bounds().Empty() || isUnsupported(err)):
		return Picture{Data: file, MediaType: "image/" + format}, nil
	case isUnsupported(err):
		return Picture{}, fmt.Errorf("it is too large as it is, and cannot be scaled (%w): convert it with a program, and read that", err)
	case err != nil:
		return Picture{}, fmt.Errorf("it is damaged or incomplete (%w): make it again", err)
	case decoded.Bounds().Empty():
		return Picture{}, errors.New("it has no pixels")
	}
	return shrink(decoded, orientationOf(file), format != "jpeg")
}

// isUnsupported is true for a rare kind of image that may well be sound.
func isUnsupported(err error) bool {
	return errors.As(err, new(jpeg.UnsupportedError)) || errors.As(err, new(png.UnsupportedError))
}
