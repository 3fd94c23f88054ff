"""Pictures. matplotlib is slow to import, so import these modules where they are used."""
