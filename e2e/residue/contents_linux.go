package residue

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Of a file over maxHashed, only evenly spread samples are read, the first and the last bytes among them.
const (
	maxHashed  = 256 << 20
	samples    = 256
	sampleSize = 64 << 10
)

// add lists a file with what stat does not tell: a link's target, and if it is wanted a hash.
func (f *fileList) add(folder int, name, path string, stat *unix.Stat_t) (err error) {
	file := fileInfo(path, stat)
	switch {
	case file.Mode.Type() == symlink:
		var n int
		if n, err = unix.Readlinkat(folder, name, f.scratch); err == nil {
			file.Target = string(f.scratch[:n])
		} else if errors.Is(err, unix.EINVAL) {
			err = nil // It has just been replaced.
		}
	case file.Mode.IsRegular() && f.options.Contents:
		file.Hash, err = hashOf(folder, name, f.scratch)
	}
	if err == nil {
		f.found = append(f.found, file)
	}
	return err
}

func hashOf(folder int, name string, buffer []byte) (string, error) {
	descriptor, err := unix.Openat(folder, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	file := os.NewFile(uintptr(descriptor), name)
	defer func() { _ = file.Close() }()

	// Something else may have taken the file's place since it was seen.
	var stat unix.Stat_t
	if err := unix.Fstat(descriptor, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return "", err
	}
	hash := sha256.New()
	if stat.Size <= maxHashed {
		_, err := io.CopyBuffer(hash, io.NewSectionReader(file, 0, stat.Size), buffer)
		return hex.EncodeToString(hash.Sum(nil)), err
	}
	for i := range int64(samples) {
		offset := (stat.Size - sampleSize) / (samples - 1) * i
		if i == samples-1 {
			offset = stat.Size - sampleSize
		}
		if _, err := io.CopyBuffer(hash, io.NewSectionReader(file, offset, sampleSize), buffer); err != nil {
			return "", err
		}
	}
	return sampled + hex.EncodeToString(hash.Sum(nil)), nil
}
