package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/daemon"
)

const (
	// spacesPerQuota is how many spaces an owner with a quota has.
	spacesPerQuota = 10
	// settlings is how many spells may have the last writes of the set-up, such as those that go in batches.
	settlings = 3
	// auditDelay outlasts the time that the benchmark's own requests take to reach the audit journal.
	auditDelay = 2 * time.Second
)

// A spell is what Garret did in a time without requests.
type spell struct {
	clusterReads  []kube.AuditEvent
	clusterWrites []kube.AuditEvent
	etcdWrites    int64
	coreShare     float64
}

// quietSpell returns the first spell without a write, or else the last that it waits for.
func (f *fleet) quietSpell(ctx context.Context) (got spell, err error) {
	for range settlings + 1 {
		if got, err = f.observe(ctx); err != nil || len(got.clusterWrites) == 0 && got.etcdWrites == 0 {
			break
		}
		log.Printf("Fleet: not idle yet: %d writes to etcd, and %d to the cluster: %.300s", got.etcdWrites, len(got.clusterWrites), fmt.Sprint(got.clusterWrites))
	}
	return got, err
}

func (f *fleet) idleCost(ctx context.Context) ([]fleetLine, error) {
	if err := f.populate(ctx); err != nil {
		return nil, err
	}
	got, err := f.quietSpell(ctx)
	if err != nil {
		return nil, err
	}
	title, writes := fmt.Sprintf("%d spaces idle for %s, ", f.spaces, f.idle), unit{"writes", 1}
	return []fleetLine{
		{title: title + "to the cluster", unit: writes, through: figure{value: float64(len(got.clusterWrites))}},
		{title: title + "to etcd", unit: writes, through: figure{value: float64(got.etcdWrites)}},
		{title: title + "of a core", unit: unit{"%", 0.01}, through: figure{value: got.coreShare}, atMost: 0.02},
	}, nil
}

// populate puts a quarter of the spaces under quotas. Of all, three in four have a sleep rule that is not due.
func (f *fleet) populate(ctx context.Context) error {
	const prefix = "sleepmode.loft.sh/"
	rules := []string{
		`"` + prefix + `sleep-after":"86400","` + prefix + `delete-after":"2592000"`,
		fmt.Sprintf(`"%ssleep-schedule":"0 0 1 %d *"`, prefix, time.Now().AddDate(0, 6, 0).Month()),
		`"` + prefix + `force":"true"`,
		"",
	}
	log.Printf("Fleet: making %d spaces", f.spaces)
	var manifests strings.Builder
	counts := map[string]int{"unlimited": f.spaces - f.spaces/4}
	manifests.WriteString(userManifests("unlimited", 0))
	for made := 0; made < f.spaces/4; made += spacesPerQuota {
		name := fmt.Sprint("limited-", made)
		counts[name] = min(spacesPerQuota, f.spaces/4-made)
		manifests.WriteString(userManifests(name, 100))
	}
	if err := f.stage.Apply(ctx, manifests.String()); err != nil {
		return err
	}
	for name, count := range counts {
		config, err := f.proxyAs(ctx, name, "bench")
		if err != nil {
			return err
		}
		if err := createAll(ctx, config, spacesPath, count, func(i int) string {
			return fmt.Sprintf(`{"metadata":{"name":"%s-%d","annotations":{%s}}}`, name, i, rules[i%len(rules)])
		}); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) observe(ctx context.Context) (s spell, err error) {
	if err := pause(ctx, auditDelay); err != nil {
		return s, err
	}
	mark, err := f.cluster.AuditMark()
	if err != nil {
		return s, err
	}
	first, err := f.versions(ctx, "teams")
	if err != nil {
		return s, err
	}
	cost, err := f.cost(ctx, func() ([]time.Duration, error) { return []time.Duration{f.idle}, pause(ctx, f.idle) })
	if err != nil {
		return s, err
	}
	last, err := f.versions(ctx, "teams")
	if err != nil {
		return s, err
	}
	own, err := f.versions(ctx, "users/admin/accesskeys")
	if err != nil {
		return s, err
	}
	s.coreShare, s.etcdWrites = cost.value/float64(f.idle), last.Metadata.ResourceVersion-first.Metadata.ResourceVersion
	// Garret notes the use of a key a minute later, and asking for the first version was such a use.
	for _, key := range own.AccessKeys {
		if version := key.Metadata.ResourceVersion; version > first.Metadata.ResourceVersion && version <= last.Metadata.ResourceVersion {
			s.etcdWrites--
		}
	}
	events, err := f.cluster.AuditSince(ctx, mark)
	s.clusterReads = slices.DeleteFunc(slices.Clone(events), kube.AuditEvent.IsWrite)
	s.clusterWrites = slices.DeleteFunc(events, func(event kube.AuditEvent) bool { return !event.IsWrite() })
	return s, err
}

// versioned is an object or a list. A list's version rises by one with each write to Garret's etcd, whatever the key.
type versioned struct {
	Metadata struct {
		ResourceVersion int64 `json:"resourceVersion,string"`
	}
	AccessKeys []versioned
}

func (f *fleet) versions(ctx context.Context, resource string) (list versioned, err error) {
	answer, err := daemon.Call(ctx, f.admin, http.MethodGet, "/apis/"+apiVersion+"/"+resource, nil)
	if err == nil {
		err = json.Unmarshal(answer, &list)
	}
	return list, err
}
