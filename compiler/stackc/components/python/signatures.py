from stackc.inspect.log.signatures.signature import end

SIGNATURES = (
    end(
        "Ray did not start.", "", "the job's nodes did not form a Ray cluster",
        "read what `ray start` printed above it",
    ),
)  # fmt: skip
