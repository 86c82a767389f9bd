// Package sleepmode reads and writes the annotations that say when a space
// sleeps, and decides from them what is due. It touches no cluster and no clock.
package sleepmode

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	"github.com/garret-io/garret/server/internal/apierror"
)

// Prefix is that of Loft's annotations.
const Prefix = "sleepmode.loft.sh/"

// The annotations that people write.
const (
	keySleepAfter     = Prefix + "sleep-after"
	keyDeleteAfter    = Prefix + "delete-after"
	keyForce          = Prefix + "force"
	keyForceDuration  = Prefix + "force-duration"
	keyDeleteAllPods  = Prefix + "delete-all-pods"
	keySleepSchedule  = Prefix + "sleep-schedule"
	keyWakeupSchedule = Prefix + "wakeup-schedule"
	keyTimezone       = Prefix + "timezone"
	keyLastActivity   = Prefix + "last-activity"

	// Exclude on a workload or a pod spares it, unless its space has keyForbidExclude.
	Exclude          = Prefix + "exclude"
	keyForbidExclude = "garret.io/forbid-sleep-exclude"
	keyNonDeletable  = "loft.sh/non-deletable"
)

// Settings is what a space's annotations ask for. One that is invalid counts as absent.
type Settings struct {
	SleepAfter, DeleteAfter                   int64
	Force, DeleteAllPods, Strict, undeletable bool
	ForceDuration                             *int64
	lastActivity                              int64
	sleep, wakeup                             schedule

	// Faults has the keys of the annotations as its fields.
	Faults field.ErrorList

	annotations map[string]string
}

// Parse reads the annotations of a space.
func Parse(annotations map[string]string) *Settings {
	s := &Settings{annotations: annotations, undeletable: annotations[keyNonDeletable] == "true"}
	s.SleepAfter, _ = s.seconds(keySleepAfter)
	s.DeleteAfter, _ = s.seconds(keyDeleteAfter)
	s.lastActivity, _ = s.seconds(keyLastActivity)
	if seconds, ok := s.seconds(keyForceDuration); ok {
		s.ForceDuration = &seconds
	}
	s.Force, s.DeleteAllPods, s.Strict = s.flag(keyForce), s.flag(keyDeleteAllPods), s.flag(keyForbidExclude)
	zone, err := parseZone(s.text(keyTimezone))
	if s.fault(keyTimezone, err); err == nil { // a schedule in the wrong zone would be worse than none
		s.sleep.zone, s.wakeup.zone = zone, zone
	}
	s.sleep.times, err = parseCron(s.text(keySleepSchedule))
	s.fault(keySleepSchedule, err)
	s.wakeup.times, err = parseCron(s.text(keyWakeupSchedule))
	s.fault(keyWakeupSchedule, err)
	s.checkIgnores()
	return s
}

func (s *Settings) text(key string) string { return strings.TrimSpace(s.annotations[key]) }

func (s *Settings) fault(key string, err error) {
	if err != nil {
		s.Faults = append(s.Faults, field.Invalid(field.NewPath(key), apierror.Clip(s.annotations[key], 100), err.Error()))
	}
}

func (s *Settings) seconds(key string) (seconds int64, ok bool) {
	const most = 1e10 // three centuries, which keeps every sum in range
	if s.text(key) == "" {
		return 0, false
	}
	seconds, err := strconv.ParseInt(s.text(key), 10, 64)
	if err != nil || seconds < 0 || seconds > most {
		s.fault(key, errors.New("must be a whole number of seconds, such as 3600"))
		return 0, false
	}
	return seconds, true
}

func (s *Settings) flag(key string) bool {
	set, err := strconv.ParseBool(cmp.Or(s.text(key), "false"))
	if err != nil {
		s.fault(key, errors.New(`must be "true" or "false"`))
	}
	return set
}

func (s *Settings) forced() bool { return s.Force || s.ForceDuration != nil }

// Validate returns the faults in the annotations at a path, apart from those that an earlier version had too.
func Validate(before, after map[string]string, path *field.Path) (faults field.ErrorList) {
	for _, fault := range Parse(after).Faults {
		if key := fault.Field; before[key] != after[key] {
			fault.Field = path.Key(key).String()
			faults = append(faults, fault)
		}
	}
	return faults
}

// ValidateEnforced is [Validate] for annotations that must stay as they are, which those that Garret writes cannot.
func ValidateEnforced(annotations map[string]string, path *field.Path) field.ErrorList {
	faults := Validate(nil, annotations, path)
	for _, key := range slices.Sorted(maps.Keys(State{}.annotations())) {
		if _, enforced := annotations[key]; enforced && !IsBookkeeping(key) {
			faults = append(faults, field.Forbidden(path.Key(key), "Garret sets this itself"))
		}
	}
	return faults
}

func (s *Settings) spec() *clusterv1.SleepModeConfigSpec {
	return &clusterv1.SleepModeConfigSpec{
		ForceSleep: s.Force, ForceSleepDuration: s.ForceDuration, DeleteAllPods: s.DeleteAllPods, DeleteAfter: s.DeleteAfter, SleepAfter: s.SleepAfter,
		SleepSchedule: s.text(keySleepSchedule), WakeupSchedule: s.text(keyWakeupSchedule), Timezone: s.text(keyTimezone),
	}
}

var specFields = map[string]string{
	keySleepAfter: "sleepAfter", keyDeleteAfter: "deleteAfter", keyForceDuration: "forceSleepDuration",
	keySleepSchedule: "sleepSchedule", keyWakeupSchedule: "wakeupSchedule", keyTimezone: "timezone",
}

func spelt(spec *clusterv1.SleepModeConfigSpec) map[string]string {
	values := map[string]string{
		keyForce: truth(spec.GetForceSleep()), keyForceDuration: "", keyDeleteAllPods: truth(spec.GetDeleteAllPods()),
		keySleepAfter: number(spec.GetSleepAfter()), keyDeleteAfter: number(spec.GetDeleteAfter()),
		keySleepSchedule: spec.GetSleepSchedule(), keyWakeupSchedule: spec.GetWakeupSchedule(), keyTimezone: spec.GetTimezone(),
	}
	if spec != nil && spec.ForceSleepDuration != nil {
		values[keyForceDuration] = strconv.FormatInt(spec.GetForceSleepDuration(), 10)
	}
	return values
}

// Rewrite changes annotations to what a config asks for. It leaves alone those that say so already.
func Rewrite(annotations map[string]string, config *clusterv1.SleepModeConfig) (faults field.ErrorList) {
	before, current := maps.Clone(annotations), Parse(annotations)
	present := spelt(current.spec())
	for key, value := range spelt(config.GetSpec()) {
		if value != present[key] {
			set(annotations, key, value)
		}
	}
	if asked := config.GetStatus().GetLastActivity(); asked > current.lastActivity {
		set(annotations, keyLastActivity, number(asked))
	}
	for _, fault := range Parse(annotations).Faults {
		if key := fault.Field; before[key] != annotations[key] {
			if fault.Field = "spec." + specFields[key]; key == keyLastActivity {
				fault.Field = "status.lastActivity"
			}
			faults = append(faults, fault)
		}
	}
	return faults
}

func set(values map[string]string, key, value string) {
	if values[key] = value; value == "" {
		delete(values, key)
	}
}

func number(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func truth(value bool) string {
	if value {
		return "true"
	}
	return ""
}
