package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	auditLogFile    = "audit.log"
	auditPolicyFile = "audit-policy.yaml"
	auditPolicy     = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- {level: None, users: ["system:apiserver", "system:kube-controller-manager"]}
- {level: Metadata}
`
)

func (c *Cluster) auditFlags() []string {
	return []string{
		"--audit-policy-file=" + c.path(auditPolicyFile),
		"--audit-log-path=" + c.path(auditLogFile),
		"--audit-log-mode=blocking",  // a request is in the log before it is served
		"--audit-log-maxsize=100000", // in MB: a rotation would void every mark
	}
}

// AuditEvent is what the API server noted about one request.
type AuditEvent struct {
	AuditID, Stage              string
	Verb, RequestURI, UserAgent string
	// User is who authenticated. ImpersonatedUser is empty unless they acted as another.
	User, ImpersonatedUser authenticationv1.UserInfo
	ObjectRef              struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus         struct{ Code int }
}

// IsWrite says whether the verb is one that changes objects. Reviews, too, are created.
func (e AuditEvent) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, e.Verb)
}

func (e AuditEvent) String() string {
	return fmt.Sprintf("%s %s by %q as %q: %d", e.Verb, e.RequestURI, e.User.Username, e.ImpersonatedUser.Username, e.ResponseStatus.Code)
}

func (e AuditEvent) unanswered() bool { return e.Stage == "RequestReceived" }

// AuditMark is a place in the audit log. The zero value is its start.
type AuditMark int64

// AuditMark returns the present end of the log that [WithAudit] keeps.
func (c *Cluster) AuditMark() (AuditMark, error) {
	info, err := os.Stat(c.path(auditLogFile))
	if err != nil {
		return 0, err
	}
	return AuditMark(info.Size()), nil
}

// AuditSince returns one event for each request that has arrived since a mark,
// in order, but none for the control plane's own. It waits until their answers
// have begun, since only then does the log name the impersonated user.
func (c *Cluster) AuditSince(ctx context.Context, mark AuditMark) ([]AuditEvent, error) {
	events, err := c.readAudit(mark)
	if err != nil {
		return nil, err
	}
	arrived := len(events)
	err = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (_ bool, err error) {
		if !slices.ContainsFunc(events[:arrived], AuditEvent.unanswered) {
			return true, nil
		}
		events, err = c.readAudit(mark)
		return false, err
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the answers in the audit log: %w", err)
	}
	return events[:arrived], nil
}

// readAudit returns the latest stage of each request that arrived after a mark.
func (c *Cluster) readAudit(mark AuditMark) ([]AuditEvent, error) {
	lines, err := linesFrom(c.path(auditLogFile), int64(mark))
	if err != nil {
		return nil, err
	}
	var events []AuditEvent
	places := map[string]int{}
	for line := range bytes.Lines(lines) {
		var event AuditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("read the audit log: %w", err)
		}
		if strings.HasPrefix(event.UserAgent, "kube-controller-manager/") {
			continue
		}
		if place, known := places[event.AuditID]; known {
			events[place] = event
		} else if event.unanswered() || event.ResponseStatus.Code == http.StatusUnauthorized { // which has one stage
			places[event.AuditID] = len(events)
			events = append(events, event)
		}
	}
	return events, nil
}

// linesFrom returns the whole lines that start at or after an offset in a growing file.
func linesFrom(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(max(0, offset-1), io.SeekStart); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(file)
	if offset > 0 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text[:bytes.LastIndexByte(text, '\n')+1], err
}
