package sleepmode

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/garret-io/garret/server/internal/schema"
)

func annotated(pairs ...string) map[string]string {
	annotations := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		annotations[Prefix+pair[0]] = pair[1]
	}
	return annotations
}

func at(t *testing.T, text string) int64 {
	t.Helper()
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return moment.Unix()
}

func TestSummerTimeNeitherSkipsNorDoublesAFiring(t *testing.T) {
	t.Parallel()
	for _, zone := range []string{"Europe/Oslo", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "CET#3600", "#-16200"} {
		for _, times := range []string{"0 0", "30 0", "30 1", "0 2", "15 2", "0 3", "30 23"} {
			daily := Parse(annotated("sleep-schedule", "CRON_TZ=Asia/Tokyo "+times+" * * *", "timezone", zone)).sleep
			previous := daily.next(at(t, "2027-01-01T00:00:00Z"))
			for range 366 {
				next := daily.next(previous)
				if gap := time.Duration(next-previous) * time.Second; gap < 23*time.Hour || gap > 25*time.Hour {
					t.Fatalf("%q in %s fires %s after %s", times, zone, gap, time.Unix(previous, 0).UTC())
				}
				if again := daily.next(next - 1); again != next {
					t.Fatalf("%q in %s, asked a second before %s, fires at %s", times, zone, time.Unix(next, 0).UTC(), time.Unix(again, 0).UTC())
				}
				previous = next
			}
		}
	}
	for zone, want := range map[string]string{"Europe/Oslo": "2027-07-01T17:00:00Z", "CET#3600": "2027-07-01T18:00:00Z", "": "2027-07-01T19:00:00Z"} {
		if got := Parse(annotated("sleep-schedule", "0 19 * * *", "timezone", zone)).sleep.next(at(t, "2027-07-01T00:00:00Z")); got != at(t, want) {
			t.Errorf("in %q it fires at %s, want %s", zone, time.Unix(got, 0).UTC(), want)
		}
	}
}

func TestOfMissedFiringsTheLastCountsOnce(t *testing.T) {
	t.Parallel()
	settings := Parse(annotated("sleep-schedule", "0 19 * * *", "wakeup-schedule", "0 7 * * *"))
	awake := settings.Step(State{}, at(t, "2027-01-04T12:00:00Z"), nil).State
	if got := settings.Step(awake, at(t, "2027-03-09T12:00:00Z"), nil); got.Phase != Awake || got.Due != at(t, "2027-03-09T19:00:00Z") {
		t.Errorf("back by day: got %+v", got)
	}
	night := at(t, "2027-03-09T23:00:00Z")
	down := settings.Step(awake, night, nil).State
	if down.Phase != Parking || down.Type != bySchedule {
		t.Fatalf("back by night: got %+v", down)
	}
	if got := settings.Step(down.Woken(night), night, nil); got.Phase != Awake {
		t.Errorf("it fired again: %+v", got)
	}
}

func TestDeletionWaitsForTheRuleOutagesAndItsNotice(t *testing.T) {
	t.Parallel()
	const start, hour = 1_800_000_000, 3600
	settings := Parse(annotated("delete-after", "14400"))
	ruled := settings.Step(State{Activity: start - 1000*hour}, start, nil)
	if ruled.Delete || ruled.Deletion != 0 || ruled.Due != start+3*hour {
		t.Errorf("a new rule on an idle space: got %+v", ruled)
	}
	if got := settings.Step(ruled.State, start+100*hour, []Outage{{start + hour, start + 100*hour}}); got.Deletion != 0 || got.Due != start+102*hour {
		t.Errorf("after an outage: got %+v", got)
	}
	late := settings.Step(ruled.State, start+100*hour, nil)
	if late.Delete || late.Deletion != start+101*hour {
		t.Errorf("a late notice: got %+v", late)
	}
	if !settings.Step(late.State, late.Deletion, nil).Delete {
		t.Error("it is not deleted at the announced time")
	}
	if got := settings.Step(late.State, late.Deletion, []Outage{{late.Deletion - 60, late.Deletion}}); got.Delete || got.Deletion != late.Deletion+60 {
		t.Errorf("after an outage during the notice: got %+v", got)
	}
	for name, got := range map[string]Verdict{
		"activity":       settings.Step(late.Visited(late.Deletion-1, Request{}, 0), late.Deletion, nil),
		"a shorter rule": Parse(annotated("delete-after", "7200")).Step(late.State, late.Deletion, nil),
		"a bad setting":  Parse(annotated("delete-after", "14400", "timezone", "Mars")).Step(late.State, late.Deletion, nil),
	} {
		if got.Delete || got.Deletion != 0 {
			t.Errorf("after %s: got %+v", name, got)
		}
	}
}

func TestAChangedForcedDurationBeginsAnew(t *testing.T) {
	t.Parallel()
	const start, later = 1_800_000_000, 1_800_100_000
	first, second := Parse(annotated("force-duration", "60")), Parse(annotated("force-duration", "600"))
	expired := first.Step(first.Step(State{}, start, nil).State, later, nil).State
	if first.Locks(expired, later) {
		t.Errorf("the first still holds: %+v", expired)
	}
	if renewed := second.Step(expired, later, nil).State; !second.Locks(renewed, later+599) || second.Locks(renewed, later+600) {
		t.Errorf("the second does not hold for its own length: %+v", renewed)
	}
}

func TestInvalidSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for key, values := range map[string][]string{
		"sleep-after":           {"1h", "-1", "1e3", "99999999999999999999"},
		"force":                 {"yes"},
		"sleep-schedule":        {"* * *", "@every 1s", "0 0 30 2 *", "TZ=", "61 * * * *", strings.Repeat("1,", 1000) + "1 * * * *"},
		"timezone":              {"Mars/Olympus", "Local", "../../etc/passwd", "CET#x", "X#99999"},
		"ignore-resource-verbs": {"pods"},
	} {
		for _, value := range values {
			faults := Validate(nil, annotated(key, value), field.NewPath("metadata", "annotations"))
			if len(faults) != 1 || faults[0].Field != "metadata.annotations["+Prefix+key+"]" {
				t.Errorf("%s=%.20q: got %v", key, value, faults)
			}
		}
	}
}

func TestIgnoreRules(t *testing.T) {
	t.Parallel()
	action := schema.Action{Verb: "get", Group: "apps", Resource: "deployments", Name: "web"}
	for _, rule := range []struct{ key, matching, other string }{
		{"ignore-all", "true", "false"},
		{"ignore-groups", "loft:user:bob, loft:team:qa", "loft:team:ops"},
		{"ignore-verbs", "list,get", "list"},
		{"ignore-resources", "pods,deployments.apps", "deployments"},
		{"ignore-resource-verbs", "pods=list, deployments.apps=watch get", "pods=get,deployments.apps=list"},
		{"ignore-resource-names", "deployments.apps=db web", "deployments.apps=db"},
	} {
		if groups := []string{"loft:team:qa"}; !Ignores(annotated(rule.key, rule.matching), action, groups) || Ignores(annotated(rule.key, rule.other), action, groups) {
			t.Errorf("%s does not tell %q from %q", rule.key, rule.matching, rule.other)
		}
	}
}

func TestSleptPercentages(t *testing.T) {
	t.Parallel()
	now := at(t, "2027-03-01T00:00:00Z")
	var state State
	for night := int64(40); night > 0; night-- { // six hours of each
		state.Since = now - night*day
		state = state.Woken(state.Since + day/4)
	}
	state.Phase, state.Since = Asleep, now-day*7/10
	status := Config(state.Stamp(&corev1.Namespace{})).GetStatus()
	AddPercentages(status, now)
	if status.GetSleptLastSevenDays() != 35 || status.GetSleptLastThirtyDays() != 27.33 ||
		status.GetLastEpoch().GetSlept() != 30*day/4*1000 || status.GetCurrentEpoch().GetSlept() != 10*day/4*1000 {
		t.Errorf("got %v", status)
	}
}
