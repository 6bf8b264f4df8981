from validation.doctor import *
