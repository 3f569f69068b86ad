// Command measure is the Go client's program for package clients, which describes its arguments.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/durafs/durafs/client"
)

const (
	workspace = "bench-go"
	smallFile = "src/small" // in a folder, as most files are
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: measure SOCKET small|stream N")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, socket, mode, count string) error {
	n, err := strconv.Atoi(count)
	if err != nil {
		return err
	}
	c, err := client.Connect(ctx, client.WithSocket(socket))
	if err != nil {
		return err
	}
	files, medians := c.Workspace(workspace).FS(ctx), map[string]time.Duration{}
	if mode == "stream" {
		err = stream(files, int64(n))
	} else {
		medians, err = small(files, socket, n)
	}
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(medians))
}

func small(files *client.FS, socket string, rounds int) (map[string]time.Duration, error) {
	content := bytes.Repeat([]byte("0123456789abcdef"), 64)
	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }
	plain := &http.Client{Transport: &http.Transport{DialContext: dial}}
	verify := func(got []byte, err error) error {
		if err == nil && !bytes.Equal(got, content) {
			return errors.New("the content is wrong")
		}
		return err
	}
	calls := map[string]func() error{
		"write_ns": func() error { return files.WriteFile(smallFile, content, 0o644) },
		"bare_write_ns": func() error {
			_, err := bare(plain, http.MethodPut, bytes.NewReader(content))
			return err
		},
		"read_ns":      func() error { return verify(files.ReadFile(smallFile)) },
		"bare_read_ns": func() error { return verify(bare(plain, http.MethodGet, nil)) },
	}
	// Each side goes first in every other round, so that neither always follows a write.
	orders := [2][]string{{"write_ns", "bare_write_ns", "read_ns", "bare_read_ns"}, {"bare_write_ns", "write_ns", "bare_read_ns", "read_ns"}}
	times := map[string][]time.Duration{}
	for round := range rounds {
		for _, name := range orders[round%2] {
			began := time.Now()
			err := calls[name]()
			times[name] = append(times[name], time.Since(began))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	medians := map[string]time.Duration{}
	for name, taken := range times {
		slices.Sort(taken)
		medians[name] = taken[len(taken)/2]
	}
	return medians, nil
}

func bare(through *http.Client, method string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequest(method, "http://durafs/v1/workspaces/"+workspace+"/file?path=/"+smallFile, body)
	if err != nil {
		return nil, err
	}
	answer, err := through.Do(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return nil, errors.New(answer.Status)
	}
	return io.ReadAll(answer.Body)
}

func stream(files *client.FS, size int64) error {
	sent, received := crc32.NewIEEE(), crc32.NewIEEE()
	w, err := files.Create("large")
	if err != nil {
		return err
	}
	defer w.Abandon()
	if _, err := io.CopyN(io.MultiWriter(w, sent), rand.NewChaCha8([32]byte{}), size); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	file, err := files.Open("large")
	if err != nil {
		return err
	}
	defer file.Close()
	n, err := io.Copy(received, file)
	if err == nil && (n != size || received.Sum32() != sent.Sum32()) {
		return fmt.Errorf("sent %d bytes, and received %d others", size, n)
	}
	return errors.Join(err, files.Remove("large"))
}
