package runner_test

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/runner"
)

// followed returns each stream from an offset, and how many bytes came in pieces that are not text.
func followed(t *testing.T, run *runner.Run, from int64) (streams map[string]string, notText int) {
	t.Helper()
	streams, next := map[string]string{}, int64(-1)
	expect.OK(t, run.Follow(t.Context(), from, func(p runner.Piece) error {
		if next >= 0 && p.Offset != next {
			t.Errorf("a piece is at %d, and the last ended at %d", p.Offset, next)
		}
		if !utf8.ValidString(string(p.Data)) {
			notText += len(p.Data)
		}
		streams[p.Stream], next = streams[p.Stream]+string(p.Data), p.Offset+int64(len(p.Data))
		return nil
	}, func() error { return nil }))
	return streams, notText
}

func TestTextStaysTextHoweverItIsWritten(t *testing.T) {
	text := strings.Repeat("aé€😀", 20_000) + "€"
	for _, width := range []int{7, 4096, len(text)} {
		r, ws, start := newRunner(t, func(job runner.Job) {
			for at := 0; at < len(text); at += width {
				_, _ = io.WriteString(io.MultiWriter(job.Stdout, job.Stderr), text[at:min(at+width, len(text))])
			}
		})
		streams, notText := followed(t, start("x"), 0)
		if notText > 0 || streams[runner.Stdout] != text || streams[runner.Stderr] != text {
			t.Errorf("written %d at a time, %d bytes are not text", width, notText)
		}
		kept, err := r.Find(ws, 1)
		expect.OK(t, err)
		if streams, notText = followed(t, kept, 0); notText > 0 || streams[runner.Stderr] == "" || !strings.HasSuffix(text, streams[runner.Stderr]) {
			t.Errorf("written %d at a time, %d bytes of the record's are not text", width, notText)
		}
	}
}

func TestAnOffsetInsideACharacterSpoilsOnlyThatCharacter(t *testing.T) {
	const text = "😀 and more"
	r, ws, start := newRunner(t, func(job runner.Job) { _, _ = io.WriteString(job.Stdout, text) })
	live := start("x")
	<-live.Done()
	kept, err := r.Find(ws, 1)
	expect.OK(t, err)
	for _, run := range []*runner.Run{live, kept} {
		streams, notText := followed(t, run, 1)
		expect.Equal(t, "the output", streams[runner.Stdout], text[1:])
		expect.Equal(t, "the bytes that are not text", notText, 3)
	}
}

func TestHalfACharacterIsNeitherHeldForLongNorLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, _, start := newRunner(t, func(job runner.Job) {
			_, _ = io.WriteString(job.Stdout, "a\xe2")
			time.Sleep(time.Minute)
			_, _ = io.WriteString(job.Stdout, "b\xf0\x9f")
		})
		run := start("x")
		synctest.Wait()
		expect.Equal(t, "the bytes at once", run.Record().OutputBytes, 1)
		time.Sleep(3 * time.Second)
		expect.Equal(t, "the bytes after a pause", run.Record().OutputBytes, 2)
		streams, _ := followed(t, run, 0)
		expect.Equal(t, "the output", streams[runner.Stdout], "a\xe2b\xf0\x9f")
	})
}
