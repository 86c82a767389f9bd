package budget

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/validate"
)

// This file is how any replica asks the leader for room.

// claimPatience outlasts a change of leader.
const claimPatience = 25 * time.Second

// claim asks for room in a space. Its author deletes it when they have used that room, or been refused.
type claim struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
	// Need is empty if the slice only has to be in place.
	Need amounts `json:"need,omitempty"`

	Answered bool   `json:"answered,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
}

func (c claim) place() place { return place{c.Cluster, c.Namespace} }

func ownerOfKey(key string) string {
	owner, _, _ := strings.Cut(key, "/")
	return owner
}

var errNoAnswer = apierror.Unavailable("the space's share of its budget could not be adjusted in time; try again")

// ask returns once there is room, which stays until it is released.
func (f *Feature) ask(ctx context.Context, owner string, asked claim) (release func(), err error) {
	key := owner + "/" + uuid.NewString()
	release = func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = f.claims.Change(ctx, key, func(*claim) *claim { return nil }) // or else the leader deletes it
	}
	var answer *claim
	if err = f.claims.Change(ctx, key, func(*claim) *claim { return &asked }); err == nil {
		err = f.claimsChanged.Await(ctx, func() bool {
			answer = f.claims.Get(key)
			return answer != nil && answer.Answered
		})
	}
	if err == nil && answer.Refusal != "" {
		err = apierror.New(http.StatusForbidden, metav1.StatusReasonForbidden, "%s", answer.Refusal)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Fund implements [spaces.Budgets].
func (f *Feature) Fund(ctx context.Context, owner, cluster, namespace string) error {
	if !f.Limits(owner, cluster) {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, claimPatience, errNoAnswer)
	defer cancel()
	release, err := f.ask(ctx, owner, claim{Cluster: cluster, Namespace: namespace})
	if err == nil {
		release()
	}
	return err
}

// Fit implements [spaces.Budgets].
func (f *Feature) Fit(ctx context.Context, owner, cluster, namespace string, write func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, claimPatience, errNoAnswer)
	defer cancel()
	var need amounts
	for attempt, err := 0, write(); ; attempt++ {
		more, refused := needIn(err)
		if !refused {
			return err
		}
		// A refusal names only what was short. The rest must not be taken away meanwhile.
		need = largest(need, more)
		time.Sleep(time.Duration(min(attempt, 20)) * 5 * time.Millisecond) // the API server's cache of the slice may lag
		release, failure := f.ask(ctx, owner, claim{Cluster: cluster, Namespace: namespace, Need: need})
		if failure != nil {
			return failure
		}
		err = write()
		release()
	}
}

// sliceRefusal matches the two ways in which an API server says that a slice has no room.
var sliceRefusal = regexp.MustCompile(`exceeded quota: ` + sliceName + `, requested: (\S+), used: |status unknown for quota: ` + sliceName + `\b`)

// needIn returns what a write lacked, if its error is a slice's refusal.
func needIn(err error) (need amounts, refused bool) {
	if err == nil {
		return nil, false
	}
	match := sliceRefusal.FindStringSubmatch(err.Error())
	if match == nil {
		return nil, false
	}
	spelt := map[string]string{}
	for part := range strings.SplitSeq(match[1], ",") {
		if key, quantity, _ := strings.Cut(part, "="); validate.IsQuantity(quantity) {
			spelt[key] = quantity
		}
	}
	return parseAmounts(spelt), true
}
