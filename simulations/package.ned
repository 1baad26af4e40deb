package rekeysim.simulations;
