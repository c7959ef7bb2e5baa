"""One search whose layers lie on a disk, in sorted and compressed files."""
