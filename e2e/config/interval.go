package config

import (
	"fmt"
	"time"
)

// Interval is how long to wait and how often to look. A file gives it as
// [TIMEOUT, POLL].
type Interval struct {
	Timeout time.Duration
	Poll    time.Duration
}

// anyFamily stands in an interval's key for every family.
const anyFamily = "default"

var defaultIntervals = map[string]Interval{
	"wait-residue":    {30 * time.Second, 100 * time.Millisecond},
	"wait-start":      {2 * time.Minute, 100 * time.Millisecond},
	"wait-exit":       {time.Minute, 100 * time.Millisecond},
	"wait-pod":        {3 * time.Minute, 250 * time.Millisecond},
	"wait-pod-gone":   {5 * time.Minute, 250 * time.Millisecond},
	"wait-collection": {90 * time.Second, time.Second},
	"wait-node":       {3 * time.Minute, 250 * time.Millisecond},
	"wait-rotation":   {30 * time.Second, 250 * time.Millisecond},
	"wait-bootstrap":  {5 * time.Minute, 250 * time.Millisecond},
	"wait-machines":   {10 * time.Minute, time.Second},
	"wait-adoption":   {3 * time.Minute, 500 * time.Millisecond},
	"wait-delete":     {3 * time.Minute, time.Second},
	"wait-answer":     {30 * time.Second, 250 * time.Millisecond},
	"wait-audit":      {10 * time.Minute, time.Second},
	"watch-quiet":     {5 * time.Second, 250 * time.Millisecond},
}

// Interval returns "FAMILY/NAME" if the config has it, else "default/NAME",
// else the built-in value. It panics on a name that the suite does not define,
// because a zero interval would silently shorten a wait.
func (c *Config) Interval(family, name string) Interval {
	for _, scope := range []string{family, anyFamily} {
		if interval, ok := c.Intervals[scope+"/"+name]; ok {
			return interval
		}
	}
	interval, ok := defaultIntervals[name]
	if !ok {
		panic(fmt.Sprintf("config: there is no interval named %q", name))
	}
	return interval
}
