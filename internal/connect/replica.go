package connect

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/daemon/launch"
	"github.com/durafs/durafs/internal/replica"
)

// checkReplica keeps a command that asks for replication from using a daemon that was started without it.
func checkReplica(ctx context.Context, local *client.Client) error {
	text := strings.TrimSpace(os.Getenv(launch.ReplicaVariable))
	if text == "" {
		return nil
	}
	want, err := replica.ParseLocation(text)
	if err != nil {
		return fmt.Errorf("%s: %w", launch.ReplicaVariable, err)
	}
	retain, err := RetentionFromEnv()
	if err != nil {
		return err
	}
	status, err := local.Status(ctx)
	if err != nil {
		return err
	}
	var asked, lack string
	switch has := status.Replica; {
	case has == nil || has.URL != want.String():
		asked, lack = launch.ReplicaVariable+" is "+want.String(), "does not replicate there"
	case has.KeyFile == "" && strings.TrimSpace(os.Getenv(launch.KeyVariable)) != "":
		asked, lack = launch.KeyVariable+" is set", "does not encrypt"
	case retain != nil && (has.RetainMS == nil || *has.RetainMS != retain.Milliseconds()):
		asked, lack = launch.RetainVariable+" is "+api.Lifetime(*retain).String(), "has another setting"
	default:
		return nil
	}
	next := "run 'durafs stop', and try again"
	if len(status.Stranded) > 0 {
		next = "try again in ten seconds, when it has exited if it serves nothing; 'durafs stop' ends it at once, but gives up the mounts that are waiting to come back"
	}
	return fmt.Errorf("%s, but the running daemon (pid %d) %s: %s", asked, status.PID, lack, next)
}

// ParseRetention reads how long a replica's points are kept.
func ParseRetention(text string) (*time.Duration, error) {
	var length api.Lifetime
	err := length.UnmarshalText([]byte(text))
	return new(time.Duration(length)), err
}

// RetentionFromEnv returns nil if the variable is not set.
func RetentionFromEnv() (*time.Duration, error) {
	text := strings.TrimSpace(os.Getenv(launch.RetainVariable))
	if text == "" {
		return nil, nil
	}
	retain, err := ParseRetention(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", launch.RetainVariable, err)
	}
	return retain, nil
}
