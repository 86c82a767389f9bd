package sleepmode

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // an image may have no zones of its own

	"github.com/robfig/cron/v3"
)

// schedule is times of day in a zone. Without either it never fires.
type schedule struct {
	times *cron.SpecSchedule
	zone  *time.Location
}

var zoneInCron = regexp.MustCompile(`^((CRON_)?TZ=\S*\s*)+`)

func parseCron(text string) (*cron.SpecSchedule, error) {
	const maxLength = 500
	if text == "" {
		return nil, nil
	}
	var times *cron.SpecSchedule
	if len(text) <= maxLength {
		parsed, _ := cron.ParseStandard(zoneInCron.ReplaceAllString(text, ""))
		times, _ = parsed.(*cron.SpecSchedule) // an interval is no time of day
	}
	if times == nil {
		return nil, errors.New("must be a cron expression of five fields, such as 0 19 * * 1-5")
	}
	if times.Location = time.UTC; times.Next(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("names a day that never comes")
	}
	return times, nil
}

var zones sync.Map // from a name to its *time.Location; there are only so many

func parseZone(text string) (*time.Location, error) {
	const maxOffset = 18 * 60 * 60
	invalid := errors.New("must be a time zone such as Europe/Oslo, or a name and the seconds east of UTC such as CET#3600")
	if name, offset, fixed := strings.Cut(text, "#"); fixed {
		seconds, err := strconv.Atoi(offset)
		if err != nil || seconds < -maxOffset || seconds > maxOffset {
			return nil, invalid
		}
		return time.FixedZone(name, seconds), nil
	}
	stored, _ := zones.Load(text)
	if zone, known := stored.(*time.Location); known {
		return zone, nil
	}
	// Only plain names: others would be looked for among the server's files.
	if text == "Local" || !zoneName.MatchString(text) {
		return nil, invalid
	}
	zone, err := time.LoadLocation(text)
	if err != nil {
		return nil, invalid
	}
	zones.Store(text, zone)
	return zone, nil
}

var zoneName = regexp.MustCompile(`^([A-Z][\w+-]{0,30}(/[\w+-]{1,30}){0,2})?$`)

// next returns the first firing after a time, or 0. It walks the times that a
// wall clock would show without summer time, and then finds each one's moment.
// So an hour that is skipped still has its firing, and one that is repeated has only one.
func (s schedule) next(after int64) int64 {
	if s.times == nil || s.zone == nil {
		return 0
	}
	_, offset := time.Unix(after, 0).In(s.zone).Zone()
	_, earlier := time.Unix(after, 0).Add(-3 * time.Hour).In(s.zone).Zone()
	_, later := time.Unix(after, 0).Add(3 * time.Hour).In(s.zone).Zone()
	shift := max(offset, earlier, later) - min(offset, earlier, later)
	for wall := time.Unix(after+int64(offset-shift), 0).UTC(); ; {
		if wall = s.times.Next(wall); wall.IsZero() {
			return 0
		}
		if moment := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, s.zone).Unix(); moment > after {
			return moment
		}
	}
}

// last returns the latest firing up to now, given one that has passed.
func (s schedule) last(passed, now int64) int64 {
	// Looking back ever further keeps the walk short, however long Garret was away.
	for span := int64(60); now-span/2 > passed; span *= 2 {
		found := int64(0)
		for at := s.next(max(now-span, passed)); at != 0 && at <= now; at = s.next(at) {
			found = at
		}
		if found != 0 {
			return found
		}
	}
	return passed
}
