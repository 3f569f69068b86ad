package mcp

import (
	"fmt"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/durafs/durafs/internal/mcp/picture"
)

// captioned is a result of two parts: an image, and a note on it.
type captioned struct {
	sdk.Content
	note string
}

func partsOf(content sdk.Content) []sdk.Content {
	if c, is := content.(captioned); is {
		return []sdk.Content{c.Content, text(c.note)}
	}
	return []sdk.Content{content}
}

func (c call) readImage(path string, file io.Reader) (sdk.Content, error) {
	data, err := io.ReadAll(io.LimitReader(file, picture.MaxFile+1))
	if err != nil {
		return nil, err
	}
	c.decoding.Lock()
	defer c.decoding.Unlock()
	p, err := picture.Fit(data)
	if err != nil {
		return nil, fmt.Errorf("%s is an image that cannot be shown, since %w", showPath(path), err)
	}
	shown := &sdk.ImageContent{Data: p.Data, MIMEType: p.MediaType}
	if p.Size.X == 0 {
		return shown, nil
	}
	return captioned{shown, fmt.Sprintf("[The image has %d×%d pixels and %d bytes, which is too large to send. This is a copy, scaled to %d×%d. The file is unchanged.]",
		p.Original.X, p.Original.Y, len(data), p.Size.X, p.Size.Y)}, nil
}
