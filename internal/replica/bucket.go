package replica

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/durafs/durafs/internal/agekeys"
)

// transferLimit ends a request whose body has stalled. A pack needs 35 KiB a second.
const transferLimit = 2 * time.Minute

// Answers on which callers act. Any other is a *bucketError.
var (
	errMissing   = errors.New("no such object")
	errCondition = errors.New("the object has changed")
	errOversized = errors.New("it is larger than any that durafs writes there")
)

// bucket makes each request once. Keys are relative to its prefix.
type bucket struct {
	Location
	s3        *minio.Core
	transport http.RoundTripper
	// ring, unless it is nil, encrypts all that is put.
	ring *agekeys.Ring
	// bareETags says that the store wants If-Match without quotes. Only the probe sets it.
	bareETags bool

	puts, gets, lists, deletes, sent atomic.Int64
}

// Traffic counts requests, whatever their outcome, and the bytes of their bodies.
type Traffic struct{ Puts, Gets, Lists, Deletes, SentBytes int64 }

// RoundTrip counts a request, and bounds an answer that the client parses by itself.
func (b *bucket) RoundTrip(r *http.Request) (*http.Response, error) {
	switch {
	case r.Method == http.MethodPut:
		b.puts.Add(1)
	case r.Method != http.MethodGet:
		b.deletes.Add(1)
	case r.URL.Query().Has("list-type"):
		b.lists.Add(1)
	default:
		b.gets.Add(1)
	}
	b.sent.Add(max(0, r.ContentLength))
	answer, err := b.transport.RoundTrip(r)
	if err == nil && (r.Method != http.MethodGet || r.URL.RawQuery != "") {
		answer.Body = http.MaxBytesReader(nil, answer.Body, maxReply)
	}
	return answer, err
}

// bucketError is a request that failed. If it was a PUT, it may yet take effect.
type bucketError struct {
	text   string
	status int // 0 if there was no answer
	code   string
}

func (e *bucketError) Error() string { return e.text }
func (*bucketError) Unwrap() error   { return ErrUnavailable }

// passing says whether the same request may soon succeed.
func passing(err error) bool {
	e, ok := errors.AsType[*bucketError](err)
	return ok && (e.status == 0 || e.status >= 500 && e.status != http.StatusNotImplemented ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, e.status) ||
		slices.Contains([]string{"RequestTimeout", "BadDigest", "IncompleteBody", "InternalError", "SlowDown"}, e.code))
}

func (b *bucket) explain(verb, key string, err error) error {
	if err == nil {
		return nil
	}
	answer := minio.ToErrorResponse(err)
	if answer.StatusCode == 0 && answer.Code != "" {
		answer.StatusCode = http.StatusOK // to a request for many keys, of which this one failed
	}
	cause := fmt.Sprintf("the store answered %d %s: %.200q", answer.StatusCode, answer.Code, answer.Message)
	switch {
	case answer.StatusCode == http.StatusNotFound && answer.XMLName.Local == "":
		// The client makes up a code for this. A proxy answers so while it has no store behind it.
		answer, cause = minio.ErrorResponse{}, "a 404 came that is not an S3 store's: check AWS_ENDPOINT_URL, and any proxy"
	case answer.Code == minio.NoSuchKey:
		return errMissing
	case answer.StatusCode == http.StatusPreconditionFailed:
		return errCondition
	case answer.Code == minio.NoSuchBucket:
		cause = "there is no such bucket: make it first"
	case answer.StatusCode == http.StatusForbidden, answer.Code == minio.AccessDenied:
		cause += ": check the AWS keys, their rights and this machine's clock"
	case answer.Region != "" && answer.StatusCode < http.StatusForbidden:
		cause += fmt.Sprintf(": the bucket's AWS_REGION is %q", answer.Region)
	case errors.As(err, new(*http.MaxBytesError)):
		answer.StatusCode, cause = http.StatusOK, "an answer came that is too long for an S3 store's: check AWS_ENDPOINT_URL, and any proxy"
	case errors.As(err, new(*roleError)):
		cause = err.Error()
	case answer.StatusCode == 0:
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err
		}
		cause = "the store did not answer: " + err.Error()
	}
	return &bucketError{fmt.Sprintf("%s %s: %s", verb, b.of(key), cause), answer.StatusCode, answer.Code}
}

// The conditions of a put, beside an ETag.
const (
	always   = ""
	ifAbsent = "*"
)

// put stores an object, and returns its ETag.
func (b *bucket) put(ctx context.Context, key string, data []byte, condition string) (etag string, err error) {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	if data, err = b.seal(key, data); err != nil {
		return "", err
	}
	// Every store checks Content-MD5, and the signature covers that, so the body needs no second hash.
	opts := minio.PutObjectOptions{DisableContentSha256: true}
	if condition == ifAbsent {
		opts.SetMatchETagExcept("*")
	} else if condition != always {
		opts.SetMatchETag(condition)
		if b.bareETags {
			// The client always adds quotes, and then signs the header. Header shares its values with opts.
			opts.Header()["If-Match"][0] = condition
		}
	}
	sum := md5.Sum(data)
	info, err := b.s3.PutObject(ctx, b.bucket, b.prefix+key, bytes.NewReader(data), int64(len(data)), base64.StdEncoding.EncodeToString(sum[:]), "", opts)
	if err = b.explain("PUT", key, err); errors.Is(err, errMissing) {
		err = errCondition // which is how S3 answers If-Match on an object that is gone
	} else if err == nil && info.ETag == "" && condition != always {
		err = b.explain("PUT", key, errors.New("its reply has no ETag"))
	}
	return info.ETag, err
}

type object struct {
	data []byte
	etag string
	// age is by the store's own clock, and up to a second off either way.
	age      time.Duration
	modified time.Time
}

// get fails with errOversized for an object of more than limit bytes.
func (b *bucket) get(ctx context.Context, key string, limit int64) (object, error) {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	body, info, header, err := b.s3.GetObject(ctx, b.bucket, b.prefix+key, minio.GetObjectOptions{})
	if err != nil {
		return object{}, b.explain("GET", key, err)
	}
	defer body.Close()
	if b.ring != nil {
		limit += agekeys.Overhead(limit)
	}
	if info.Size > limit {
		return object{}, errOversized
	}
	data := bytes.NewBuffer(make([]byte, 0, min(max(info.Size, 0), 2*packSize)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(body, limit+1)); err != nil {
		return object{}, b.explain("GET", key, err)
	} else if int64(data.Len()) > limit {
		return object{}, errOversized
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	plain, err := b.unseal(key, data.Bytes())
	return object{plain, info.ETag, now.Sub(info.LastModified), info.LastModified}, err
}

// list returns all the objects in a folder, whose keys lose the folder's name.
func (b *bucket) list(ctx context.Context, folder string) (found []minio.ObjectInfo, err error) {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	for info := range b.s3.ListObjectsIter(ctx, b.bucket, minio.ListObjectsOptions{Prefix: b.prefix + folder, Recursive: true}) {
		if info.Err != nil {
			return nil, b.explain("LIST", folder, info.Err)
		}
		if name, ok := strings.CutPrefix(info.Key, b.prefix+folder); ok && !strings.Contains(name, "/") {
			info.Key = name
			found = append(found, info)
		}
	}
	// The iterator ends in silence with its context.
	return found, b.explain("LIST", folder, ctx.Err())
}

// remove deletes objects of a folder, a thousand to a request. They need not exist.
func (b *bucket) remove(ctx context.Context, folder string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	results, err := b.s3.RemoveObjectsWithIter(ctx, b.bucket, func(yield func(minio.ObjectInfo) bool) {
		for _, name := range names {
			if !yield(minio.ObjectInfo{Key: b.prefix + folder + name}) {
				return
			}
		}
	}, minio.RemoveObjectsOptions{})
	if err != nil {
		return b.explain("DELETE", folder, err)
	}
	for result := range results {
		if failure := b.explain("DELETE", folder, result.Err); failure != nil && !errors.Is(failure, errMissing) {
			err = failure
		}
	}
	if err != nil {
		return err
	}
	return b.explain("DELETE", folder, ctx.Err())
}
