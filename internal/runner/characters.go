package runner

import (
	"time"
	"unicode/utf8"
)

// Output travels as text only while it is valid UTF-8, so nothing here cuts it inside a character.

// maxHold is how long the first bytes of a character wait for the rest. They may be binary data that someone is waiting for.
const maxHold = 2 * time.Second

// wholeLength returns the length of data without a character that has begun at its end.
func wholeLength(data []byte) int {
	for i := len(data) - 1; i >= max(len(data)-(utf8.UTFMax-1), 0); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}

// nextBoundary returns i, or the end of the character that i lies inside.
func nextBoundary(data []byte, i int) int {
	start := wholeLength(data[:i])
	_, size := utf8.DecodeRune(data[start:])
	if start == i || size == 1 {
		return i
	}
	return start + size
}

// emitFrom passes on what a piece has from an offset on. If that begins with the
// end of a character, those bytes go by themselves, so that the rest is still text.
func emitFrom(p Piece, offset int64, emit func(Piece) error) error {
	p = pieceFrom(p, offset)
	cut := 0
	for cut < min(len(p.Data), utf8.UTFMax-1) && !utf8.RuneStart(p.Data[cut]) {
		cut++
	}
	if cut > 0 && utf8.ValidString(string(p.Data[cut:])) {
		if err := emit(Piece{Stream: p.Stream, Offset: p.Offset, Data: p.Data[:cut]}); err != nil {
			return err
		}
		p = pieceFrom(p, p.Offset+int64(cut))
	}
	if p.Data == "" {
		return nil
	}
	return emit(p)
}
