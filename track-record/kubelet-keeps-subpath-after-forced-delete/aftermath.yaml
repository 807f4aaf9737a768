formatVersion: 1
