package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// ReadFile reads a file of at most 64 MiB. An absent one gives fs.ErrNotExist.
func (h *Host) ReadFile(ctx context.Context, path string) ([]byte, error) {
	return Call[[]byte](ctx, h, "read", path)
}

// WriteFile replaces a file in one step, and makes the folders on the way.
func (h *Host) WriteFile(ctx context.Context, path string, content []byte, mode fs.FileMode) error {
	_, err := Call[probe.None](ctx, h, "write", probe.File{Path: path, Mode: mode, Content: content})
	return err
}

// Remove removes a tree, if it is there. It unmounts first, and deletes nothing
// while any mount remains in it.
func (h *Host) Remove(ctx context.Context, path string) error {
	_, err := Call[probe.None](ctx, h, "remove", path)
	return err
}

var heldLine = regexp.MustCompile(`^held$`)

// Hold keeps a path open, and so its mount busy, until release is called.
// Calling release again does nothing.
func (h *Host) Hold(ctx context.Context, path string) (release func(context.Context) error, err error) {
	holder, err := h.Start(ctx, Command{Args: h.ProbeArgs("hold", path), Watch: []string{heldLine.String()}})
	if err != nil {
		return nil, err
	}
	release = func(ctx context.Context) error {
		if err := holder.Signal(ctx, SIGKILL); err != nil && !errors.Is(err, ErrEnded) {
			return err
		}
		_, err := holder.Wait(ctx)
		return err
	}
	if err := holder.WaitLine(ctx, heldLine); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyLimit)
		defer cancel()
		output, _ := holder.Output(ctx)
		return nil, errors.Join(fmt.Errorf("holding %s: %w%s", path, err, Quote(output)), release(ctx))
	}
	return release, nil
}
