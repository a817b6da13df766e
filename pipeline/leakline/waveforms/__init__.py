"""Traces from other simulators' waveforms, their verdict, and traces for other tools."""
