package browsing

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"time"

	"github.com/durafs/durafs/bench/internal/target"
)

// visitor fetches pages, and draws none.
type visitor struct {
	client *http.Client
	home   string
}

func signIn(ctx context.Context, page *target.Page) (*visitor, error) {
	link, err := page.Link()
	if err != nil {
		return nil, err
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	u := &visitor{client: &http.Client{Jar: jar}}
	u.home, err = u.get(ctx, link, "Workspaces")
	return u, err
}

func (u *visitor) html(ctx context.Context, v *view) (time.Duration, error) {
	began := time.Now()
	_, err := u.get(ctx, v.url(u.home), v.mark)
	return time.Since(began), err
}

// get reads a page that must have some text, and returns the URL that it came from in the end.
func (u *visitor) get(ctx context.Context, url, mark string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	answer, err := u.client.Do(request)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err == nil && (answer.StatusCode != http.StatusOK || !bytes.Contains(body, []byte(mark))) {
		err = fmt.Errorf("%s has status %d, and should have 200 and the text %q", url, answer.StatusCode, mark)
	}
	return answer.Request.URL.String(), err
}
