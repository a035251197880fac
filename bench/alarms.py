"""Every seeded simulation of alarms and intervals, from the product's own code: python -m bench.alarms"""

from bench import active_audits, daily, fixes, incidents, segments, simulations, together, units

if __name__ == "__main__":
    for part in (simulations, daily, units, segments, incidents, together, active_audits, fixes):
        part.report()
