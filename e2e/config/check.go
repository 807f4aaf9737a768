package config

import (
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

// checker finds the mistakes that a value's type does not rule out, and makes
// paths absolute.
type checker struct {
	*source
	dir string
}

var (
	providers    = []Provider{ProviderAuto, ProviderEmbedded, ProviderKind, ProviderExisting}
	reapers      = []Reaper{ReaperReference, ReaperNone}
	releaseName  = regexp.MustCompile(`^v?1\.[1-9]\d{0,2}\.(0|[1-9]\d{0,2})(-(alpha|beta|rc)\.\d{1,2})?$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

func (c checker) check(config *Config) {
	checkChoice(c, "provider", "provider", config.Provider, providers)
	checkChoice(c, "rotation.reaper", "reaper", config.Rotation.Reaper, reapers)
	c.folder("kubernetes.binaries", &config.Kubernetes.Binaries)
	c.release("kubernetes.version", &config.Kubernetes.Version)
	c.existing(&config.Existing)
	c.adoption(&config.Adoption)
	c.launchers(config.Launchers)
	c.bootstraps(config.Bootstraps)
	c.addons(config.Addons)
	c.pods(config.Pods)
	c.variables("variables", config.Variables)
	for name, interval := range config.Intervals {
		c.interval(name, interval)
	}
	for i, deviation := range config.Deviations {
		c.deviation(element("deviations", i), deviation)
	}
}

func checkChoice[T ~string](c checker, key, what string, value T, choices []T) {
	if !c.has(key) || slices.Contains(choices, value) {
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	c.reject(key, "unknown %s %.80q; %s", what, value, suggest(string(value), names))
}

func (c checker) release(key string, version *string) {
	if releaseName.MatchString(*version) {
		*version = "v" + strings.TrimPrefix(*version, "v")
	} else if *version != "" {
		c.reject(key, "%.80q is no release of Kubernetes; give all three numbers, as in v1.37.3", *version)
	}
}

func (c checker) variables(key string, variables map[string]string) {
	for name := range variables {
		if !variableName.MatchString(name) {
			c.rejectInFile(child(key, name), "a variable's name has only letters, digits and underscores")
		}
	}
}

func (c checker) existing(existing *Existing) {
	c.file("existing.kubeconfig", &existing.Kubeconfig)
	c.selector("existing.nodeSelector", existing.NodeSelector)
	c.selector("existing.disposableNodes", existing.DisposableNodes)
	c.hostCommand("existing.replace", existing.Replace)
	c.hostCommand("existing.reboot", existing.Reboot)
	c.hostCommand("existing.instanceID", existing.InstanceID)
}

func (c checker) adoption(adoption *Adoption) {
	c.file("adoption.template", &adoption.Template)
	c.file("adoption.kubeconfig", &adoption.Kubeconfig)
	for i, replicas := range adoption.Replicas {
		key := element("adoption.replicas", i)
		if replicas < 1 || replicas%2 == 0 || replicas > maxReplicas {
			c.reject(key, "a control plane has an odd number of replicas from 1 to %d, not %d", maxReplicas, replicas)
		} else if slices.Index(adoption.Replicas, replicas) < i {
			c.reject(key, "%d is listed twice", replicas)
		}
	}
}

// maxReplicas stops a slip of the finger from ordering hundreds of machines.
const maxReplicas = 9

func (c checker) interval(name string, value Interval) {
	key := child("intervals", name)
	if value.Timeout <= 0 || value.Poll <= 0 {
		c.reject(key, "the timeout (%s) and the poll (%s) must be positive", value.Timeout, value.Poll)
	} else if value.Poll > value.Timeout {
		c.rejectInFile(key, "the poll (%s) is longer than the timeout (%s); the order is [TIMEOUT, POLL]", value.Poll, value.Timeout)
	}
	family, interval, ok := strings.Cut(name, "/")
	if !ok {
		c.reject(key, "write it as %q, or with a family in place of %q", anyFamily+"/"+name, anyFamily)
		return
	}
	checkChoice(c, key, "family", catalogue.Family(family), append(catalogue.Families(), anyFamily))
	checkChoice(c, key, "interval", interval, slices.Sorted(maps.Keys(defaultIntervals)))
}

func (c checker) deviation(key string, deviation Deviation) {
	var ids []string
	for _, requirement := range catalogue.All() {
		ids = append(ids, string(requirement.ID))
	}
	checkChoice(c, child(key, "requirement"), "requirement", deviation.Requirement, ids)
	if deviation.Link == "" {
		return
	}
	if link, err := url.Parse(deviation.Link); err != nil || link.Host == "" || (link.Scheme != "https" && link.Scheme != "http") {
		c.rejectInFile(child(key, "link"), "%.80q is not an http or https address", deviation.Link)
	}
}

func (c checker) selector(key, selector string) {
	if _, err := labels.Parse(selector); err != nil {
		c.reject(key, "not a label selector like pool=e2e: %v", err)
	}
}

// command reports whether a command is given and names a program.
func (c checker) command(key string, command []string) bool {
	if len(command) > 0 && strings.TrimSpace(command[0]) == "" {
		c.reject(key, "the command names no program")
		return false
	}
	return len(command) > 0
}

// hostCommand checks a command for the suite's own machine, which runs in no
// particular folder.
func (c checker) hostCommand(key string, command []string) {
	if !c.command(key, command) {
		return
	}
	if filepath.Base(command[0]) != command[0] {
		c.file(key, &command[0])
	}
	for i, arg := range command {
		if strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") {
			command[i] = filepath.Join(c.dir, arg)
		}
	}
}

func (c checker) file(key string, path *string) {
	if info := c.stat(key, path); info != nil && info.IsDir() {
		c.reject(key, "%s is a folder, not a file", *path)
	}
}

// folder reports whether a folder is given and is there.
func (c checker) folder(key string, path *string) bool {
	info := c.stat(key, path)
	if info != nil && !info.IsDir() {
		c.reject(key, "%s is not a folder", *path)
	}
	return info != nil && info.IsDir()
}

// stat makes a path absolute. It returns nil if the path is not set or not there.
func (c checker) stat(key string, path *string) fs.FileInfo {
	written := *path
	if written == "" {
		return nil
	}
	if !filepath.IsAbs(written) {
		*path = filepath.Join(c.dir, written)
	}
	info, err := os.Stat(*path)
	switch {
	case err == nil:
		return info
	case !errors.Is(err, fs.ErrNotExist):
		c.reject(key, "%v", err)
	case strings.ContainsAny(written, "~$"):
		c.reject(key, "%s does not exist; ~ and $VARIABLES are not expanded in paths", *path)
	default:
		c.reject(key, "%s does not exist; relative paths start from %s", *path, c.dir)
	}
	return nil
}
