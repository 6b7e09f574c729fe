"""From verdicts to points and feedback, with the teacher's decisions on top."""
