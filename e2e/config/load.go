package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
)

// Default returns the config of a run that names no file.
func Default() *Config {
	return &Config{
		FormatVersion: FormatVersion,
		Provider:      ProviderAuto,
		Adoption:      Adoption{Replicas: []int{1, 3}},
	}
}

// Load reads and checks a config file. Its error lists every mistake found, one
// a line, as "FILE:LINE: KEY: what is wrong". Further checks run last; each line
// of their errors that begins with a key gets its place too.
func Load(path string, further ...func(*Config) error) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	defer func() { _ = file.Close() }()

	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	return Parse(path, content, filepath.Dir(path), further...)
}

// Parse is Load for content that is already at hand. Errors cite name, and
// relative paths start from dir.
func Parse(name string, content []byte, dir string, further ...func(*Config) error) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	root, err := parseDocument(name, content)
	if err != nil {
		return nil, err
	}

	config := Default()
	source := newSource(name)
	steps := []func(){
		func() { source.checkFormatVersion(root) },
		func() { source.decode(root, "", reflect.ValueOf(config).Elem()) },
		func() { checker{source, dir}.check(config) },
	}
	for _, check := range further {
		steps = append(steps, func() { source.adopt(check(config)) })
	}
	for _, step := range steps {
		step()
		if err := source.err(); err != nil {
			return nil, err
		}
	}
	for _, doubt := range config.doubts(source) {
		if config.places == nil {
			config.places = map[string]string{}
		}
		config.places[doubt.text] = source.place(doubt.line)
	}
	return config, nil
}

// Variable returns a template variable: the environment's value if it has one,
// else the config's.
func (c *Config) Variable(name string) (string, bool) {
	if value, ok := os.LookupEnv(name); ok {
		return value, true
	}
	value, ok := c.Variables[name]
	return value, ok
}
